#include <cstdio>

#include "server/cli/commands.h"
#include "server/cli/options.h"
#include "server/cli/output.h"
#include "workloads/base/input_error.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/input/json.h"

namespace impel {
namespace {

constexpr CommandEntry kCommands[] = {
    {"compare", "Compare policies, runtimes or builds on a workload or a program", make_compare_command,
     "impel compare unar\n"
     "impel compare --runtimes gcc,impel -- lsar -j archive.zip\n"
     "impel compare --builds old,new --fail-if-slower -- {build}/tool input\n"
     "impel compare unar --policies adaptive,./mine.c --html report.html\n"
     "impel compare unar --policies adaptive --sweep rehash:initial=2,4,8:fill=0.5,0.75\n"
     "impel compare unar app --counts-only --baseline baseline.json"},
    {"exec", "Run a program on this runtime, and watch its caches", make_exec_command,
     "impel exec -- unar archive.zip\n"
     "impel exec --policy rehash --listen 127.0.0.1:8477 -- ./my-server"},
    {"profile", "Count a program's sends, their callers and its objects", make_profile_command,
     "impel profile -- lsar -j archive.zip\n"
     "impel profile --html profile.html --json profile.json -- ./my-tool input\n"
     "impel profile --listen 127.0.0.1:8477 -- ./my-server"},
    {"record", "Record the sends of a real program", make_record_command,
     "impel record -o my.trace -- lsar archive.zip"},
    {"run", "Run one workload", make_run_command,
     "impel run mixed --duration 5s\n"
     "impel run my.trace --runtime gcc --json result.json"},
    {"ramp", "Raise a load step by step, and find where each runtime gives way", make_ramp_command,
     "impel ramp category-storm --role attach --html curves.html\n"
     "impel ramp associations --role associate --associations striped,global-lock\n"
     "impel ramp hot --role threads --runtimes impel,gcc"},
    {"stress", "Race sends with every kind of change, and check the answers", make_stress_command,
     "impel stress\n"
     "impel stress --scenario swizzling,weak --duration 2m"},
    {"report", "Show a saved result again, in any format", make_report_command,
     "impel report result.json --html result.html"},
    {"trend", "Follow saved comparisons over commits, and name each step", make_trend_command,
     "impel trend results --html trend.html"},
    {"merge", "Join the shards of a comparison, and report it", make_merge_command,
     "impel merge 1.json 2.json --fail-if-slower --html report.html"},
    {"serve", "Run workloads on request, and stream the results", make_serve_command,
     "impel serve\n"
     "impel serve --listen 0.0.0.0:8477 --token-file token --data-dir data --policy mine=./mine.c"},
    {"history", "Show the latest runs of a server", make_history_command,
     "impel history --server http://127.0.0.1:8477 --last 5"},
    {"list", "List the scenarios, policies and runtimes", make_list_command,
     "impel list\n"
     "impel list --server http://127.0.0.1:8477"},
    {"doctor", "Say what on this machine will limit measuring", make_doctor_command, "impel doctor"},
    {"help", "Explain a command", make_help_command,
     "impel help compare\n"
     "source <(impel help --bash)"},
};

ExitCode report(const std::exception& error, ExitCode code) {
  std::fprintf(stderr, "impel: %s\n", describe_damage(error).c_str());
  return code;
}

ExitCode run_program(int argc, const char* const* argv) {
  start_output();
  hide_token();
  try {
    std::unique_ptr<Command> command = parse_command_line(kCommands, argc, argv);
    if (command) remove_abandoned_folders();
    const ExitCode code = command ? command->run() : ExitCode::kSuccess;
    // If both the command and its output failed, the exit code is the command's.
    return finish_output() || code != ExitCode::kSuccess ? code : ExitCode::kBadInput;
  } catch (const InputError& error) {
    return report(error, ExitCode::kBadInput);
  } catch (const std::exception& error) {
    return report(error, ExitCode::kUnfinished);
  }
}

}  // namespace

std::span<const CommandEntry> all_commands() { return kCommands; }

}  // namespace impel

int main(int argc, char** argv) { return static_cast<int>(impel::run_program(argc, argv)); }
