// The man pages and the shells' completions, made from the commands' own tables of options.
#pragma once

#include <span>
#include <string>

#include "server/cli/commands.h"

namespace impel {

inline constexpr char kProgramSummary[] = "Benchmarks and stresses Objective-C runtimes.";
inline constexpr char kExitCodes[] =
    "0 success, 1 a check failed, 2 bad input, 3 cancelled, or the worker or the server was lost.";

[[nodiscard]] std::string man_page(std::span<const CommandEntry> commands);
[[nodiscard]] std::string man_page(const CommandEntry& command);
[[nodiscard]] std::string bash_completion(std::span<const CommandEntry> commands);
[[nodiscard]] std::string zsh_completion(std::span<const CommandEntry> commands);

}  // namespace impel
