// A comparison of many settings of a policy. docs/own-policy.md explains the method.
#pragma once

#include <functional>

#include "workloads/compare/plan.h"

namespace impel {

// "rehash:initial=2,4:fill=0.5" gives "rehash:initial=2:fill=0.5" and "rehash:initial=4:fill=0.5".
// Throws InputError.
[[nodiscard]] std::vector<std::string> settings_in_sweep(const std::string& sweep);

using CompareFunction = std::function<Comparison(const CompareRequest&)>;

// Counts every setting, times those that are worth it, and times the winner again. `compare` does each of
// those stages. `plan` is that of the whole request.
[[nodiscard]] Comparison run_sweep(const CompareRequest& request, const ComparisonPlan& plan,
                                   const CompareFunction& compare);

// Sets each row's `sweep`, for a comparison that has only been counted.
void mark_frontier(Comparison& comparison);

}  // namespace impel
