// Making processes that share a core take shorter turns than the kernel's tick would give them. A host's
// speed changes within milliseconds, so with shorter turns they meet more nearly the same changes.
#pragma once

#include <sys/types.h>

#include <thread>

namespace impel {

// For a process, by default the caller, and for those that it starts later. Kernels before 6.12 ignore this.
void ask_for_short_turns(pid_t process = 0);

// A thread that wakes on the core once in each turn, which makes the kernel choose again who runs there.
[[nodiscard]] std::jthread start_ending_turns(unsigned core);

}  // namespace impel
