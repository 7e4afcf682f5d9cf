// Turns a comparison's request into a plan of runs. A plan is plain data, and has a JSON form.
#pragma once

#include <string>
#include <vector>

#include "workloads/compare/comparison.h"
#include "workloads/compare/request.h"

namespace impel {

struct PlannedRow : RowIdentity {
  bool has_counts = false;
  std::vector<unsigned> scaling_threads;
  bool is_counted_twice = false;  // a user's policy must show that its counts repeat
};
BOOST_DESCRIBE_STRUCT(PlannedRow, (RowIdentity), (has_counts, scaling_threads, is_counted_twice))

inline constexpr unsigned kScalingRepeats = 5;
inline constexpr std::size_t kMaxRows = 1000;

struct ComparisonPlan {
  std::size_t sides = 0;
  std::vector<PlannedRow> rows;  // grouped by workload, each with every side
  unsigned blocks = 0;           // the most
  bool stops_when_settled = false;
  std::optional<Duration> budget;     // for each workload
  bool outlasts_budget = false;       // until a verdict is possible
  bool fits_blocks_to_speed = false;  // see settle_blocks()
  bool needs_verdicts = true;         // so too few blocks are bad input
  Duration run_duration{};            // zero for runs of a fixed length
  std::uint64_t seed = 1;             // of the order of the sides
  double margin = 0.05;
  double alpha = 0.05;
  std::optional<Program> program;  // as it may be shown
  bool is_sweep = false;
  // These three are only passed on to the result.
  std::optional<JsonText> options;
  std::map<std::string, JsonText> scenarios;
  std::optional<unsigned> instrument;

  [[nodiscard]] std::size_t workloads() const { return rows.size() / sides; }
  [[nodiscard]] std::size_t first_side_of(std::size_t row) const { return row - row % sides; }
  [[nodiscard]] std::uint64_t scaling_runs() const;
};
BOOST_DESCRIBE_STRUCT(ComparisonPlan, (),
                      (sides, rows, blocks, stops_when_settled, budget, outlasts_budget, fits_blocks_to_speed,
                       needs_verdicts, run_duration, seed, margin, alpha, program, is_sweep, options,
                       scenarios, instrument))

// Throws InputError, without running a workload.
[[nodiscard]] ComparisonPlan make_plan(const CompareRequest& request);

// How many blocks to run in all, once the first has shown the table's cells and how long a run takes. It must
// not depend on any ratio. Throws InputError if the number that was asked for could reach no verdict.
[[nodiscard]] unsigned settle_blocks(const ComparisonPlan& plan, std::size_t verdicts, Duration a_run);

}  // namespace impel
