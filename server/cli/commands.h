// Each command is one file in this folder, and one row of the table in server/cli/main.cc.
#pragma once

#include "server/cli/command.h"

namespace impel {

std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_exec_command();
std::unique_ptr<Command> make_history_command();
std::unique_ptr<Command> make_list_command();
std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_serve_command();
std::unique_ptr<Command> make_stress_command();

}  // namespace impel
