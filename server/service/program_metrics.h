// What Prometheus is told about a watched program. docs/metrics.md lists the names.
#pragma once

#include <string>

#include "workloads/program/program_watch.h"

namespace impel {

// In Prometheus's text format. Every series has the same labels, for as long as the program runs.
[[nodiscard]] std::string program_metrics(const ProgramReport& report);

}  // namespace impel
