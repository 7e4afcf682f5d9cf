// Running a user's program once while this process watches, so that to the shell, the terminal and a service
// manager the `impel` command seems to be that program.
#pragma once

#include <chrono>
#include <functional>

#include "workloads/process/child.h"
#include "workloads/process/descendants.h"

namespace impel {

struct StandIn {
  Launch program;
  // Called with the program's id just before it starts. If it throws, the program never does.
  std::function<void(pid_t)> prepare = [](pid_t) {};
  std::function<void()> each_second = [] {};
  // If false, this process releases its standard output, so that a reader sees end of file when the program
  // closes it.
  bool keeps_output = false;
  // How long to wait for what the program leaves running.
  std::chrono::milliseconds patience_with_orphans{};
};

struct ProgramEnding {
  int status = 0;  // from waitpid()
  std::vector<ProcessState> still_running;
};

// Call either of these while this process has one thread. They block every signal for good, so that the
// caller can save what it has seen, and throw InputError if the program cannot be started.

// The program is our child, and gets our signals.
[[nodiscard]] ProgramEnding run_as_parent(StandIn stand_in);

// For a caller that needs no wait status. The program takes over this process with its id, so nothing has to
// be passed on, and the call returns in a copy of this process once the program has ended. Where there can be
// no such copy, this is run_as_parent(), and gives the wait status.
[[nodiscard]] std::optional<int> run_beside(StandIn stand_in);

// The code to exit with. If the program died of a signal, this process dies of it here.
[[nodiscard]] int end_like(int wait_status);

}  // namespace impel
