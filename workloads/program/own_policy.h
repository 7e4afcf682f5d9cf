// Prepares a user's policy so that a runtime can load it. docs/own-policy.md describes this.
#pragma once

#include <span>

#include "workloads/model/run_request.h"

namespace impel {

// Compiles `file` if it is C, and has a worker load it. Throws InputError.
[[nodiscard]] OwnPolicy prepare_policy(const std::string& name, const std::filesystem::path& file);

// The policies that these choices name by a file, each under its path as it was typed. Only the command line
// calls this: what arrives at a server can name no file.
[[nodiscard]] std::vector<OwnPolicy> prepare_policies_in(std::span<const std::string> choices);

// Its source and the headers that it includes, but for the system's. None for a policy that came compiled.
[[nodiscard]] std::vector<std::string> files_compiled_into(const OwnPolicy& policy);

// CC, or else the first of the usual C compilers that is installed.
[[nodiscard]] std::optional<std::string> find_c_compiler();

}  // namespace impel
