// Choosing cores, and keeping a thread on them.
#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

namespace impel {

// Those that the calling thread may run on. The one that it is on comes first, since the kernel has found
// that one free. Second threads of a physical core come last.
[[nodiscard]] std::vector<unsigned> usable_cores();

// Keeps a thread, by default the calling one, on these. It does nothing if there are none, or if the kernel
// refuses.
void run_only_on(std::span<const unsigned> cores, pid_t thread = 0);

}  // namespace impel
