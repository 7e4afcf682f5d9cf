#pragma once

#include <optional>

#include "workloads/process/process_tree.h"
#include "workloads/process/watchdog.h"
#include "workloads/program/launcher/usage.h"
#include "workloads/program/launcher_protocol.h"

namespace impel::launcher {

// One run of a program, measured and held to an order's limits. Destroying it ends every process that is
// left.
class LimitedRun {
 public:
  explicit LimitedRun(const Order& order);
  LimitedRun(const LimitedRun&) = delete;
  LimitedRun& operator=(const LimitedRun&) = delete;
  ~LimitedRun();

  // Waits for the end of the run, or for a limit. Nothing if the report is no longer wanted.
  [[nodiscard]] std::optional<Report> watch();

 private:
  using Clock = Watchdog::Clock;

  [[nodiscard]] bool is_over() const;
  // Sets the report's trouble, or ends what has been left to idle.
  void check_limits();

  const Order& order_;
  Watchdog watchdog_;
  Usage usage_;
  Report report_;
  Clock::time_point started_, last_end_;
  Clock::time_point last_work_;  // by what the program has left running
  double cpu_seconds_then_ = 0;
  std::optional<ProcessTree> tree_;  // absent if the program could not be started
};

}  // namespace impel::launcher
