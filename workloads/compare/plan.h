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
  unsigned blocks = 0;
  Duration run_duration{};  // zero for runs of a fixed length

  [[nodiscard]] std::size_t first_side_of(std::size_t row) const { return row - row % sides; }
  [[nodiscard]] std::uint64_t scaling_runs() const;
};

// Throws InputError.
[[nodiscard]] ComparisonPlan make_plan(const CompareRequest& request);

// Throws InputError if a table with so many cells could reach no verdict.
void check_enough_blocks(const CompareOptions& options, std::size_t verdicts);

}  // namespace impel
