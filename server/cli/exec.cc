#include <fmt/core.h>

#include <filesystem>
#include <regex>
#include <sstream>

#include "server/cli/options.h"
#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/process/child.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

// The Objective-C runtimes that the dynamic linker would load for a program. None for a script.
std::vector<std::pair<std::string, fs::path>> runtimes_loaded_by(const Launch& program) {
  const char* script = R"(exec 2>/dev/null; file=$(command -v -- "$1") && ldd -- "$file")";
  std::istringstream lines{
      output_of({{"/bin/sh", "-c", script, "sh", program.command.front()}, program.variables}).second};
  std::vector<std::pair<std::string, fs::path>> runtimes;
  const std::regex runtime_line{R"(\s*(libobjc\.so\S*) => (.*) \(0x\w+\)\s*)"};
  std::smatch parts;
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_match(line, parts, runtime_line)) runtimes.emplace_back(parts.str(1), parts.str(2));
  }
  return runtimes;
}

class ExecCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"PROGRAM", "", "The program and its arguments, after --", &program_.command, true}};
    add_runtime_flags(options, choices_);
    return options;
  }

  // This process becomes the program, so its signals, terminal and exit code are the program's own.
  ExitCode run() override {
    const Runtime runtime = RuntimeRegistry{}.default_runtime();
    // Checked as a run's are, so that a mistake is reported before the program starts.
    const RuntimeOptions checked = describe_runtime(runtime, choices_).in_force;
    for (const RuntimeOption& option : kRuntimeOptions) {
      if (!(choices_.*option.value).empty()) program_.variables[option.variable] = checked.*option.value;
    }
    put_first(runtime);
    program_.variables["IMPEL_STATISTICS"] = "1";
    become(program_);
  }

 private:
  void put_first(const Runtime& runtime) {
    const fs::path folder = installation_prefix() / "lib/impel";
    program_.prepend_to_variable("LD_LIBRARY_PATH", folder);
    for (const auto& [name, path] : runtimes_loaded_by(program_)) {
      if (name == "libobjc.so.4") {
        throw InputError{fmt::format(
            "{} was built for GCC's runtime. Rebuild it with clang -fobjc-runtime=gnustep-2.2, or use `impel "
            "record` and replay its sends",
            in_quotes(program_.command.front()))};
      }
      // An old-style rpath is searched before LD_LIBRARY_PATH. A preloaded library comes before both.
      if (path.parent_path() != folder) program_.prepend_to_variable("LD_PRELOAD", runtime.library);
    }
  }

  RuntimeOptions choices_;
  Launch program_{.is_users_program = true};
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace impel
