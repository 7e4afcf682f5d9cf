#include "rcu/rseq.h"

#include <linux/membarrier.h>
#include <objc/runtime.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

namespace impel {
namespace {

#ifdef __x86_64__
// The send tests the receiver minus 8, so the sign bit catches nil.
constexpr uintptr_t kUnusualUnderRseq = uintptr_t{1} << 63 | OBJC_SMALL_OBJECT_MASK;
#else
constexpr uintptr_t kUnusualUnderRseq = OBJC_SMALL_OBJECT_MASK;
#endif

bool membarrier(int command) {
  const int saved = errno;
  const bool done = syscall(SYS_membarrier, command, 0, 0) == 0;
  errno = saved;
  return done;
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

void prepare_probes() {
  // The x86-64 fast path stores its descriptor before it looks at the scheme. Without rseq it goes here.
  static __thread const void* unread_descriptor;
  impel_rseq_cs_offset =
      reinterpret_cast<char*>(&unread_descriptor) - static_cast<char*>(__builtin_thread_pointer());
}

void start_rseq() {
#ifdef IMPEL_CHECKED
  return;  // the C++ probe is not a restartable sequence
#endif
  if (__rseq_size == 0 || !kernel_aborts_reliably()) return;
  if (!membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ) || !abort_running_probes()) return;
  impel_rseq_cs_offset = __rseq_offset + static_cast<ptrdiff_t>(offsetof(rseq, rseq_cs));
  impel_unusual_receiver_bits = kUnusualUnderRseq;
}

void restart_rseq_in_child() {
  if (using_rseq()) membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ);
}

bool abort_running_probes() { return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ); }

}  // namespace impel
