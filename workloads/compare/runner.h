// The interface through which the comparison engine does its runs. Only a runner knows whether it runs a
// workload, a program or a microbenchmark.
#pragma once

#include <optional>
#include <vector>

#include "workloads/compare/observations.h"

namespace impel {

struct TimedRun {
  Result result;  // for its failures, limitations, distributions and machine
  MetricValues values;
  MetricValues first_side;  // the first side's values in the same group; empty if it did not run there
  std::vector<ProgramRun> program_runs;  // more than one if a first side ran in several groups
};

// What a program did on one side with the machine to itself, before any timing.
struct Trial {
  Result result;  // for its counts and machine
  std::vector<ProgramRun> runs;
  std::vector<ProgramRun> later_runs_of_first_side;
  std::optional<Profile> profile;  // of the same run as the counts
};

// Thrown by a runner that has been asked to stop.
struct Cancelled {};

// Does the runs of a plan, whose rows it knows by their numbers. A run that does not end as it should throws
// std::runtime_error.
class Runner {
 public:
  virtual ~Runner() = default;

  // Times each of one workload's rows once, starting them in the order given, and answers in that order.
  [[nodiscard]] virtual std::vector<TimedRun> time_block(const std::vector<std::size_t>& rows) = 0;
  // How many threads may be in time_block() at once.
  [[nodiscard]] virtual unsigned most_blocks_at_once() const { return 1; }
  // These are called only for rows whose plan asks for them. Several threads may count at once.
  [[nodiscard]] virtual Result count(std::size_t /*row*/) { return {}; }
  [[nodiscard]] virtual Result scale(std::size_t /*row*/, unsigned /*threads*/) { return {}; }
  // If this is true, try_alone() takes the place of count(). It is called for every row, in order.
  [[nodiscard]] virtual bool needs_trials() const { return false; }
  [[nodiscard]] virtual Trial try_alone(std::size_t /*row*/) { return {}; }
};

}  // namespace impel
