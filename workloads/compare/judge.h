// From observations to verdicts. These functions depend on nothing but their arguments.
#pragma once

#include "workloads/compare/observations.h"
#include "workloads/compare/plan.h"

namespace impel {

[[nodiscard]] Comparison judge(const ComparisonPlan& plan, const Observations& observations);

// A ratio for each block that measured both. `step` is the smallest difference that the instrument shows, or
// 0.
[[nodiscard]] std::vector<double> paired_ratios(const Measurement& side, const Measurement& first,
                                                double step);

// How many verdicts the tables have so far.
[[nodiscard]] std::size_t count_verdicts(const Comparison& comparison);

}  // namespace impel
