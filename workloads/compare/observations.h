// What the runs of a comparison saw, before anything is judged. It is plain data, and has a JSON form.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

// One run's figures, by the names in metrics.h. A metric is absent if the run did none of that work.
using MetricValues = std::map<std::string, double>;

struct BlockValues {
  MetricValues own;
  MetricValues first_side;  // as in TimedRun
};
BOOST_DESCRIBE_STRUCT(BlockValues, (), (own, first_side))

// What went wrong in some runs of one row.
struct Faults {
  std::size_t runs = 0;
  std::size_t failed_runs = 0;
  std::uint64_t violations = 0;
  std::vector<std::string> first;  // the failures of the first run with a wrong answer, or else with any
  std::map<std::string, std::size_t> missed, unmeasured;  // numbers of runs, by threshold
};
BOOST_DESCRIBE_STRUCT(Faults, (), (runs, failed_runs, violations, first, missed, unmeasured))

struct RowObservations {
  std::optional<ExactCounts> counts;
  std::vector<ClassUsage> most_misses, most_bytes;
  std::vector<BlockValues> blocks;
  bool out_of_time = false;                                  // its workload has spent its budget
  Histogram cost, latency;                                   // of all blocks together
  std::map<unsigned, std::vector<double>> sends_per_second;  // by threads
  Faults counting, timing, scaling;
  std::vector<std::string> notes;
  std::vector<ProgramRun> runs_alone, timed_runs;
  Reasons reasons;
  std::vector<Limitation> limitations;  // the roles that it skipped or emulated
  std::vector<Pace> paces;              // over all timed runs

  [[nodiscard]] RowObservations without_timings() const;
};
BOOST_DESCRIBE_STRUCT(RowObservations, (),
                      (counts, most_misses, most_bytes, blocks, out_of_time, cost, latency, sends_per_second,
                       counting, timing, scaling, notes, runs_alone, timed_runs, reasons, limitations, paces))

struct Observations {
  std::vector<RowObservations> rows;  // numbered as in the plan
  Machine machine;
  std::vector<double> timer_steps_ns;  // each timed run's estimate
  double elapsed_seconds = 0;
  Origin origin;
  std::optional<double> other_load;

  // `first_side` has the classes of the workload's first row with counts.
  void add_counts(std::size_t row, const Result& result, std::span<const ClassUsage> first_side = {});
  // Fails the row unless the counts are the same again.
  void add_recount(std::size_t row, const Result& result);
  void add_timing(std::size_t row, const Result& result, BlockValues values);  // once a block
  void add_scaling(std::size_t row, const Result& result);
  // Another share of the same plan.
  void add_timings_of(const Observations& other);
};
BOOST_DESCRIBE_STRUCT(Observations, (), (rows, machine, timer_steps_ns, elapsed_seconds, origin, other_load))

}  // namespace impel
