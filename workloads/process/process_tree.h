// The supervisor of a user's program: it starts the program, adopts whatever that leaves behind, collects
// each process that ends, and hears this process's signals. stand_in.h uses it for `exec` and `record`, and
// impel-launcher for `compare`.
#pragma once

#include <sys/resource.h>
#include <sys/signalfd.h>

#include <chrono>

#include "workloads/process/child.h"
#include "workloads/process/descendants.h"

namespace impel {

struct Supervision {
  Launch program;
  // Called with the program's id just before it starts. If it throws, the program never does.
  std::function<void(pid_t)> prepare;
  // Called for each process that has ended, while /proc still shows it.
  std::function<void(pid_t, const rusage&)> on_end;
  // Makes on_end hear of every process, and not only of those that end as our children. It takes ptrace(2).
  bool traces = false;
};

// There may be only one in a process, whose other threads must block every signal. It blocks them in this
// thread for good. Destroying it kills the program, but nothing that the program has started.
class ProcessTree {
 public:
  // Throws InputError if the program cannot be started.
  explicit ProcessTree(Supervision supervision);

  [[nodiscard]] pid_t program() const { return program_->id(); }
  // What waitpid() said, once the program itself has ended.
  [[nodiscard]] const std::optional<int>& status() const { return status_; }
  // Whether this process has any child left.
  [[nodiscard]] bool has_processes() const { return has_processes_; }
  // The program's processes that have not been reaped yet.
  [[nodiscard]] Descendants alive() const { return Descendants{strangers_}; }

  struct Events {
    std::vector<signalfd_siginfo> signals;  // apart from SIGCHLD
    bool has_hung_up = false;
  };
  // Returns when a process has ended or stopped, a signal has come, `pipe` has hung up or the time is over.
  Events wait(std::chrono::nanoseconds patience, int pipe = -1);

  // Ends every process. Each gets a moment to exit before it is killed.
  void end_all();

 private:
  void collect();

  const std::function<void(pid_t, const rusage&)> on_end_;
  // Children that we inherited from the shell, as with `2> >(tee log)`. They are not part of the program.
  const std::vector<pid_t> strangers_ = Descendants{}.ids();
  Descriptor signals_;
  std::optional<Child> program_;
  std::optional<int> status_;
  bool has_processes_ = true;
};

// Gives the signals that this thread blocked before.
sigset_t block_every_signal();

}  // namespace impel
