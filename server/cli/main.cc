#include <cstdio>

#include "server/cli/commands.h"
#include "workloads/input/input_error.h"

namespace impel {
namespace {

constexpr CommandEntry kCommands[] = {
    {"list", "List the scenarios, policies and runtimes", make_list_command},
    {"run", "Run one workload", make_run_command},
    {"compare", "Compare policies or runtimes on a workload or a program", make_compare_command},
    {"merge", "Join the shards of a comparison, and report it", make_merge_command},
    {"report", "Show a saved result again, in any format", make_report_command},
    {"trend", "Follow saved comparisons over commits, and name each step", make_trend_command},
    {"stress", "Race sends with every kind of change, and check the answers", make_stress_command},
    {"record", "Record the sends of a real program", make_record_command},
    {"exec", "Run a program on this runtime, and watch its caches", make_exec_command},
    {"serve", "Run workloads on request, and stream the results", make_serve_command},
    {"history", "Show the latest runs of a server", make_history_command},
};

ExitCode report(const std::exception& error, ExitCode code) {
  std::fprintf(stderr, "impel: %s\n", error.what());
  return code;
}

ExitCode run_program(int argc, const char* const* argv) {
  try {
    std::unique_ptr<Command> command = parse_command_line(kCommands, argc, argv);
    return command ? command->run() : ExitCode::kSuccess;
  } catch (const InputError& error) {
    return report(error, ExitCode::kBadInput);
  } catch (const std::exception& error) {
    return report(error, ExitCode::kUnfinished);
  }
}

}  // namespace
}  // namespace impel

int main(int argc, char** argv) { return static_cast<int>(impel::run_program(argc, argv)); }
