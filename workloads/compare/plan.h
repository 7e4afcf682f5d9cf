// From what was asked for to the runs that answer it.
#pragma once

#include <string>
#include <vector>

#include "workloads/compare/compare.h"

namespace impel {

// One side on one workload.
struct PlannedRow {
  std::string side;
  RunRequest timed;  // completed
  bool has_counts = false;
  std::vector<unsigned> scaling_threads;
};

inline constexpr unsigned kScalingRepeats = 5;

struct ComparisonPlan {
  std::size_t sides = 0;
  std::vector<PlannedRow> rows;  // a workload after another, each with every side
  unsigned blocks = 0;           // the most; see settle_blocks()
  Duration run_duration{};       // zero for runs of a fixed length

  [[nodiscard]] std::size_t first_side_of(std::size_t row) const { return row - row % sides; }
  [[nodiscard]] std::uint64_t scaling_runs() const;
};

// Throws InputError.
[[nodiscard]] ComparisonPlan make_plan(const CompareRequest& request);

// How many blocks to run in all, once the first has shown the table's cells and how long a run takes. It must
// not depend on any ratio. Throws InputError if the number that was asked for could reach no verdict.
[[nodiscard]] unsigned settle_blocks(const CompareOptions& options, std::size_t verdicts, Duration a_run);

}  // namespace impel
