// From observations to verdicts. These functions depend on nothing but their arguments.
#pragma once

#include "workloads/compare/observations.h"
#include "workloads/compare/plan.h"

namespace impel {

[[nodiscard]] Comparison judge(const ComparisonPlan& plan, const Observations& observations);

// Whether every verdict on one workload is in, and each side's cost or CPU time is known to 1% either way.
[[nodiscard]] bool is_settled(std::span<const Row> sides);

// A fixed number of blocks need be enough only for the verdicts that are not on throughput.
[[nodiscard]] std::size_t count_verdicts(const Comparison& comparison, bool with_throughput);

}  // namespace impel
