#pragma once

#include <string>

#include "server/cli/command.h"
#include "workloads/run/supervisor.h"

namespace impel {

// How a run went, for people: the same text whether it ran here or on a server.
[[nodiscard]] std::string summary_of(const RunOutcome& outcome);

[[nodiscard]] ExitCode exit_code_of(RunOutcome::State state);

}  // namespace impel
