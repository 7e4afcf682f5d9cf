#include "rcu/rseq.h"

#include <objc/runtime.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "abi/offsets.h"
#include "base/faults.h"
#include "base/saved_errno.h"

// The header came with glibc 2.35, the first to register threads for rseq. A sanitizer build probes in C++,
// which is not a restartable sequence.
#if __has_include(<sys/rseq.h>) && !defined(IMPEL_CHECKED)
#define IMPEL_HAS_RSEQ
#include <linux/membarrier.h>
#include <sys/rseq.h>
#endif

namespace impel {

#ifdef IMPEL_HAS_RSEQ

namespace {

#ifdef __x86_64__
// The send tests the receiver minus 8, so the sign bit catches nil.
constexpr uintptr_t kUnusualUnderRseq = uintptr_t{1} << 63 | OBJC_SMALL_OBJECT_MASK;
#else
constexpr uintptr_t kUnusualUnderRseq = OBJC_SMALL_OBJECT_MASK;
#endif

// Returns 0 or an error number.
int membarrier(int command) {
  const SavedErrno saved;
  return syscall(SYS_membarrier, command, 0, 0) == 0 ? 0 : errno;
}

// On arm64, Linux 6.19 to 7.0 can miss an abort.
bool kernel_aborts_reliably() {
#ifdef __aarch64__
  utsname system{};
  std::pair version{0, 0};
  if (uname(&system) != 0 || std::sscanf(system.release, "%d.%d", &version.first, &version.second) != 2) {
    return false;
  }
  return version < std::pair{6, 19} || version >= std::pair{7, 1};
#else
  return true;
#endif
}

}  // namespace

void start_rseq() {
  if (__rseq_size == 0 || !kernel_aborts_reliably()) return;
  if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ) != 0 || abort_running_probes() != 0) return;
  impel_rseq_cs_offset = __rseq_offset + static_cast<ptrdiff_t>(offsetof(rseq, rseq_cs));
  impel_unusual_receiver_bits = kUnusualUnderRseq;
}

void divert_fast_paths(bool diverted) {
  constexpr uintptr_t kUnusualUnderHook = kUnusualUnderEpochs >> 1;
  static_assert((kUnusualUnderRseq >> IMPEL_NO_FAST_PATH_BIT & 1) == 0);
  uintptr_t before = diverted ? kUnusualUnderRseq : kUnusualUnderHook;
  impel_unusual_receiver_bits.compare_exchange_strong(before,
                                                      diverted ? kUnusualUnderHook : kUnusualUnderRseq);
}

void restart_rseq_in_child() {
  if (using_rseq()) membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ);
}

int abort_running_probes() {
  return has_fault(Fault::kNoMembarrier) ? 0 : membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ);
}

#else

void start_rseq() {}
void divert_fast_paths(bool /*diverted*/) {}
void restart_rseq_in_child() {}
int abort_running_probes() { return ENOSYS; }

#endif

}  // namespace impel
