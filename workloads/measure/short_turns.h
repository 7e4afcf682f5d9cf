// Gives processes that share a core shorter time slices than the kernel's tick would. A host's speed changes
// within milliseconds, so shorter slices expose the processes to more nearly the same conditions.
#pragma once

#include <sys/types.h>

#include <thread>

namespace impel {

// For a process, by default the caller, and for those that it starts later. Kernels before 6.12 ignore this.
void ask_for_short_turns(pid_t process = 0);

// Starts a thread that wakes on the core once per time slice, which makes the kernel reschedule that core.
[[nodiscard]] std::jthread start_ending_turns(unsigned core);

}  // namespace impel
