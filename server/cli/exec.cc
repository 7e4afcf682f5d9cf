#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <regex>

#include "server/cli/commands.h"
#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/run/run_request.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

void prepend_to_variable(const char* name, const std::string& entry) {
  const char* old = std::getenv(name);
  setenv(name, (old == nullptr || *old == '\0' ? entry : entry + ':' + old).c_str(), 1);
}

// The Objective-C runtimes that the dynamic linker would load for `program`. None for a script.
std::vector<std::pair<std::string, fs::path>> runtimes_loaded_by(const std::string& program) {
  setenv("IMPEL_PROGRAM", program.c_str(), 1);
  const std::unique_ptr<FILE, int (*)(FILE*)> ldd{
      popen(R"(exec 2>/dev/null; file=$(command -v -- "$IMPEL_PROGRAM") && ldd -- "$file")", "r"), pclose};
  unsetenv("IMPEL_PROGRAM");

  std::vector<std::pair<std::string, fs::path>> runtimes;
  const std::regex runtime_line{R"(\s*(libobjc\.so\S*) => (.*) \(0x\w+\)\s*)"};
  std::cmatch parts;
  for (char line[8192]; ldd && std::fgets(line, sizeof line, ldd.get());) {
    if (std::regex_match(line, parts, runtime_line)) runtimes.emplace_back(parts.str(1), parts.str(2));
  }
  return runtimes;
}

class ExecCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"--policy", "POLICY", "The cache growth policy, with any parameters", &choices_.policy},
        {"--invalidation", "MODE", "What a change to methods does to the caches", &choices_.invalidation},
        {"--associations", "TABLE", "Where associated objects are kept", &choices_.associations},
        {"PROGRAM", "", "The program and its arguments, after --", &command_, true},
    };
  }

  // This process becomes the program, so its signals, terminal and exit code are the program's own.
  ExitCode run() override {
    export_choices();
    put_impel_first();
    setenv("IMPEL_STATISTICS", "1", 1);
    std::vector<char*> arguments;
    for (std::string& word : command_) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments.front(), arguments.data());
    throw InputError{fmt::format("cannot run {}: {}", in_quotes(command_.front()), std::strerror(errno))};
  }

 private:
  void export_choices() {
    // Checked as a run's are, so that a mistake is reported before the program starts.
    choices_.workload = builtin_workload("hot");
    choices_.runtime = RuntimeRegistry{}.default_runtime();
    const RunRequest checked = completed(choices_);
    if (!choices_.policy.empty()) setenv("IMPEL_CACHE_POLICY", checked.policy.c_str(), 1);
    if (!choices_.invalidation.empty()) setenv("IMPEL_INVALIDATION", checked.invalidation.c_str(), 1);
    if (!choices_.associations.empty()) setenv("IMPEL_ASSOCIATIONS", checked.associations.c_str(), 1);
  }

  void put_impel_first() const {
    const fs::path folder = installation_prefix() / "lib/impel";
    prepend_to_variable("LD_LIBRARY_PATH", folder);
    for (const auto& [name, path] : runtimes_loaded_by(command_.front())) {
      if (name == "libobjc.so.4") {
        throw InputError{fmt::format(
            "{} was built for GCC's runtime. Rebuild it with clang -fobjc-runtime=gnustep-2.2, or use `impel "
            "record` and replay its sends",
            in_quotes(command_.front()))};
      }
      // An old-style rpath is searched before LD_LIBRARY_PATH. A preloaded library comes before both.
      if (path.parent_path() != folder) prepend_to_variable("LD_PRELOAD", choices_.runtime.library);
    }
  }

  RunRequest choices_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace impel
