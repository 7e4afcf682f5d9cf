#include "workloads/program/environment.h"

#include <regex>
#include <sstream>

#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {

std::vector<LinkedRuntime> runtimes_loaded_by(const Launch& program) {
  const char* script = R"(exec 2>/dev/null; file=$(command -v -- "$1") && ldd -- "$file")";
  std::istringstream lines{
      output_of({{"/bin/sh", "-c", script, "sh", program.command.front()}, program.variables}).second};
  std::vector<LinkedRuntime> runtimes;
  const std::regex runtime_line{R"(\s*(libobjc\.so\S*) => (.*) \(0x\w+\)\s*)"};
  std::smatch parts;
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_match(line, parts, runtime_line)) runtimes.push_back({parts.str(1), parts.str(2)});
  }
  return runtimes;
}

RuntimeOptions load_impel_in(Launch& program, const Runtime& impel, const RuntimeOptions& choices) {
  // Checked as a run's are, so that a mistake is reported before the program starts.
  RuntimeOptions in_force = describe_runtime(impel, choices).in_force;
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (!(choices.*option.value).empty())
      program.variables[option.variable] = impel.as_loaded(option, in_force.*option.value);
  }

  const std::filesystem::path folder = installation_prefix() / "lib/impel";
  program.prepend_to_variable("LD_LIBRARY_PATH", folder);
  for (const auto& [name, path] : runtimes_loaded_by(program)) {
    if (path.parent_path() == folder) continue;
    // An old-style rpath is searched before LD_LIBRARY_PATH. A preloaded library comes before both.
    program.prepend_to_variable("LD_PRELOAD", name == "libobjc.so.4" ? folder / name : impel.library);
  }
  return in_force;
}

}  // namespace impel
