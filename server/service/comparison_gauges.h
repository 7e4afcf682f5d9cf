// What Prometheus is told about one side of a comparison. docs/metrics.md lists the names.
#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "server/service/metrics.h"
#include "workloads/compare/comparison.h"

namespace impel {

// The same families in the same order for every side. `row` and `first` are rows of `comparison`.
[[nodiscard]] std::vector<prometheus::MetricFamily> comparison_gauges(const Comparison& comparison,
                                                                      const Row& row, const Row& first,
                                                                      bool finished, Labels labels);

// Those families with no metric in them, for a series that is in no comparison.
[[nodiscard]] std::vector<prometheus::MetricFamily> no_comparison_gauges();

}  // namespace impel
