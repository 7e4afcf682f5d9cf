// From observations to verdicts. These functions depend on nothing but their arguments.
#pragma once

#include "workloads/compare/observations.h"
#include "workloads/compare/plan.h"

namespace impel {

[[nodiscard]] Comparison judge(const ComparisonPlan& plan, const Observations& observations);

// Whether one workload has no inconclusive verdict, and each side's cost or CPU time is known to within 1%.
[[nodiscard]] bool is_settled(std::span<const Row> sides);

// The number of verdicts in a comparison. Those on throughput can be left out, because a fixed number of
// blocks has to be enough only for the others.
[[nodiscard]] std::size_t count_verdicts(const Comparison& comparison, bool with_throughput);

}  // namespace impel
