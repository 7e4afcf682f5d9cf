#pragma once

#include <string>

#include "server/report/outline.h"
#include "workloads/run/supervisor.h"

namespace impel {

// How a run ended and what it measured, for a terminal.
[[nodiscard]] std::string summary_of(const RunOutcome& outcome);

// The same figures, for any format.
[[nodiscard]] Outline outline_of(const Result& result);

}  // namespace impel
