// How a run ended and what it measured.
#pragma once

#include <string>

#include "server/report/outline.h"
#include "workloads/run/supervisor.h"

namespace impel {

[[nodiscard]] Outline outline_of(const Result& result);

// For a terminal: that outline without the classes, or why there is none.
[[nodiscard]] std::string summary_of(const RunOutcome& outcome);

}  // namespace impel
