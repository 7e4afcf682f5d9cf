// The interface that each command of the impel program implements. It does not depend on the argument parser.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace impel {

enum class ExitCode {
  kSuccess = 0,
  kCheckFailed = 1,  // a threshold, gate or correctness check
  kBadInput = 2,
  kUnfinished = 3,  // the worker crashed or hung, or the server could not be reached
};

// Converts a flag's text to its value. If it throws InputError, the parser adds the flag's name to the
// message.
struct Reader {
  std::function<void(const std::string&)> assign;
  std::string shown_default;
  bool repeats = false;  // the flag may be given several times
};

Reader read_into(auto& target, auto parse, std::string shown_default = {}) {
  return {[&target, parse](const std::string& text) { target = parse(text); }, std::move(shown_default)};
}

// One flag or positional argument, and the variable that receives it.
struct Option {
  // "--policy" or "-o,--output". A name with no dash, such as "WORKLOAD", is positional. An option named "--"
  // receives the arguments after "--", which would otherwise go to the positional argument. It must be the
  // last option, and its help is printed below the list of options.
  std::string names;
  // Stands for the value in the help, as "FILE" does. Empty for a switch or a positional argument.
  std::string value_name;
  std::string help;
  // A bool is a switch. A vector takes every remaining argument if positional, including all that follows
  // "--"; otherwise it takes comma-separated values, and may be repeated. Other flags may be given once.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*, std::uint64_t*,
               std::optional<std::uint64_t>*, Reader>
      target;
  bool required = false;
};

// The default value to show in the help. Empty if the option has none, or if its help already gives it.
[[nodiscard]] std::string shown_default_of(const Option& option);

class Command {
 public:
  virtual ~Command() = default;

  [[nodiscard]] virtual std::vector<Option> options() = 0;

  // Called once the options hold their values. An exception is printed, and ends the program with
  // kBadInput if it is an InputError and kUnfinished otherwise.
  [[nodiscard]] virtual ExitCode run() = 0;

  std::vector<std::string> arguments;  // as they were typed, after the command's name
};

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
  const char* examples;  // one command per line
};

[[nodiscard]] std::span<const CommandEntry> all_commands();

// The command that the arguments name, with its options set; null if they asked for the help or the
// version, which has then been printed. Throws InputError.
[[nodiscard]] std::unique_ptr<Command> parse_command_line(std::span<const CommandEntry> commands, int argc,
                                                          const char* const* argv);

// Each command is one file in this folder, and one row of the table in main.cc.
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_exec_command();
std::unique_ptr<Command> make_help_command();
std::unique_ptr<Command> make_history_command();
std::unique_ptr<Command> make_list_command();
std::unique_ptr<Command> make_merge_command();
std::unique_ptr<Command> make_profile_command();
std::unique_ptr<Command> make_ramp_command();
std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_serve_command();
std::unique_ptr<Command> make_stress_command();
std::unique_ptr<Command> make_trend_command();

}  // namespace impel
