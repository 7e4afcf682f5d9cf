// Running a user's program as a child, while to the shell, the terminal and whoever sends signals this
// process seems to be that program.
#pragma once

#include <functional>

#include "workloads/process/child.h"

namespace impel {

struct StandIn {
  Launch program;
  // Called with the program's id just before it starts. If it throws, the program never does.
  std::function<void(pid_t)> prepare;
  std::function<void()> each_second;
  // Otherwise this process lets go of its standard output, so that a reader sees the program close it.
  bool keeps_output = false;
};

// Gives the program's wait status. Call it while this process has one thread. It blocks every signal for
// good, so that the caller can save what it has seen.
[[nodiscard]] int run_to_its_end(StandIn stand_in);

// The code to exit with. If the program died of a signal, this process dies of it here.
[[nodiscard]] int end_like(int wait_status);

}  // namespace impel
