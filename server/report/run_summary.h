#pragma once

#include <string>

#include "workloads/run/supervisor.h"

namespace impel {

// How a run ended and what it measured, for a terminal.
[[nodiscard]] std::string summary_of(const RunOutcome& outcome);

}  // namespace impel
