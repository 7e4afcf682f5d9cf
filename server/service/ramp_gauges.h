// What Prometheus is told about one side of a ramp. docs/metrics.md lists the names.
#pragma once

#include "server/service/metrics.h"
#include "workloads/ramp/ramp.h"

namespace impel {

// The families, with no metric in them.
[[nodiscard]] std::vector<prometheus::MetricFamily> no_ramp_gauges();

// Replaces what those families say of the ramp's role. What ramps of other roles found stays.
void update_ramp_gauges(std::vector<prometheus::MetricFamily>& families, const Ramp& ramp, const RampRow& row,
                        bool is_running, Labels labels);

}  // namespace impel
