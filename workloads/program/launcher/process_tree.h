#pragma once

#include <chrono>
#include <optional>

#include "workloads/process/child.h"
#include "workloads/program/launcher_protocol.h"

namespace impel::launcher {

// One run of a program, with every process that it starts. There may be only one in a process.
class ProcessTree {
 public:
  explicit ProcessTree(const Order& order);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { end_all(); }

  // Waits for the end of the run, or for a limit. Nothing if the report is no longer wanted.
  [[nodiscard]] std::optional<Report> watch();

 private:
  using Clock = std::chrono::steady_clock;

  void start();
  // Collects the processes that have ended. False if none is left.
  bool reap();
  // Sets the report's trouble, or ends what has been left to idle.
  void check_limits();
  void end_all();

  const Order& order_;
  int child_signals_ = -1;
  std::optional<Child> program_;
  bool program_has_ended_ = false;
  Clock::time_point started_, last_end_;
  Clock::time_point last_progress_;
  double cpu_seconds_then_ = 0;
  Report report_;
};

}  // namespace impel::launcher
