#pragma once

#include <span>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

// The few classes in which two sides differ most, for each of misses, probes and bytes. The largest
// difference comes first.
[[nodiscard]] std::vector<ClassDifference> largest_differences(std::span<const ClassUsage> side,
                                                               std::span<const ClassUsage> first_side);

}  // namespace impel
