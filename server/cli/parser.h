#pragma once

#include <memory>
#include <span>

#include "server/cli/command.h"

namespace impel {

// The command that the arguments name, with its options set; null if they asked for the help or the
// version, which has then been printed. Throws InputError.
[[nodiscard]] std::unique_ptr<Command> parse_command_line(std::span<const CommandEntry> commands, int argc,
                                                          const char* const* argv);

}  // namespace impel
