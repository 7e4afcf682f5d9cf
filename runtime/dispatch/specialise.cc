#include "dispatch/specialise.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <span>
#include <utility>

#include "abi/offsets.h"
#include "base/fatal.h"
#include "rcu/rseq.h"

#ifdef __x86_64__

namespace impel {

struct SendPatch {
  uint8_t* place;
  std::array<uint8_t, IMPEL_PATCH_BYTES> code;  // ends with room for the offset

  // A debugger would later put the old byte back, into the middle of the new code.
  [[nodiscard]] bool meets_a_breakpoint() const {
    return std::ranges::count(std::span{place, code.size()}, 0xcc) > 0;
  }

  void apply(int32_t offset) const {
    std::ranges::copy(code, place);
    std::memcpy(place + code.size() - sizeof offset, &offset, sizeof offset);
  }
};
static_assert(sizeof(SendPatch) == 24);

}  // namespace impel

// In the order of their places.
extern "C" const std::array<impel::SendPatch, 3> impel_send_patches;

void impel::specialise_sends() {
  if (!using_rseq() || !std::in_range<int32_t>(impel_rseq_cs_offset)) return;
  uint8_t* begin = impel_send_patches.front().place;
  begin -= reinterpret_cast<uintptr_t>(begin) % getpagesize();
  const size_t bytes = impel_send_patches.back().place + IMPEL_PATCH_BYTES - begin;

  // The pages stay executable throughout. This function may be in them, and a system that forbids writing to
  // code then refuses the first call, not the second.
  const int saved = errno;
  if (mprotect(begin, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    errno = saved;
    return;
  }
  for (const SendPatch& patch : impel_send_patches) {
    if (!patch.meets_a_breakpoint()) patch.apply(static_cast<int32_t>(impel_rseq_cs_offset));
  }
  if (mprotect(begin, bytes, PROT_READ | PROT_EXEC) != 0)
    fatal("cannot make objc_msgSend read-only again: %s", std::strerror(errno));
}

#else

void impel::specialise_sends() {}

#endif
