#include "server/cli/commands.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "server/cli/manual.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

// Splits lists at commas. CLI11 would silently drop an empty item, as in "$BASE,impel" when BASE is unset.
std::vector<std::string> items_of(const std::string& flag, const std::vector<std::string>& values) {
  std::vector<std::string> items;
  for (const std::string& value : values) {
    std::istringstream list{value + ','};
    for (std::string item; std::getline(list, item, ',');) {
      if (folded(item).empty())
        throw InputError(fmt::format("{} has an empty item in {}", flag, in_quotes(value)));
      items.push_back(item);
    }
  }
  return items;
}

// Adds one option to the parser, according to the type of its target.
struct Binder {
  CLI::App& app;
  const Option& option;

  CLI::Option* operator()(bool* target) const { return app.add_flag(option.names, *target, option.help); }

  CLI::Option* operator()(std::string* target) const { return (*this)(read_into(*target, std::identity{})); }

  CLI::Option* operator()(std::optional<std::string>* target) const {
    return (*this)(read_into(*target, std::identity{}));
  }

  CLI::Option* operator()(std::uint64_t* target) const { return (*this)(read_into(*target, parse_whole)); }

  CLI::Option* operator()(std::optional<std::uint64_t>* target) const {
    return (*this)(read_into(*target, parse_whole));
  }

  CLI::Option* operator()(std::vector<std::string>* target) const {
    const bool positional = !option.names.starts_with('-');
    auto assign = [target, positional, names = option.names](const CLI::results_t& values) {
      *target = positional ? values : items_of(names, values);
      return true;
    };
    CLI::Option* added = app.add_option(option.names, CLI::callback_t{assign}, option.help)->take_all();
    return positional ? added->expected(1, -1)->allow_extra_args() : added;
  }

  CLI::Option* operator()(const Reader& reader) const {
    auto callback = [assign = reader.assign, names = option.names](const CLI::results_t& values) {
      // An unset variable in a script leaves an empty value, which must not quietly mean the default.
      for (const std::string& value : values) {
        if (folded(value).empty()) throw InputError(names + " is empty");
        parse_named(names, value, assign);
      }
      return true;
    };
    CLI::Option* added = app.add_option(option.names, CLI::callback_t{callback}, option.help);
    return reader.repeats ? added->take_all() : added;
  }
};

// For an unknown flag, CLI11 would report only that something was left over. And where a flag lacks its
// value, CLI11 would take the next argument instead, even if that is the flag of a gate.
void check_flags(const CLI::App& app, std::span<const char* const> arguments) {
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  std::string awaiting_value;
  for (std::string_view argument : arguments) {
    if (argument == "--") return;
    std::string flag{argument.substr(0, argument.find('='))};
    if (flag.starts_with("--") && std::ranges::find(known, flag) == known.end()) {
      const std::string nearest = nearest_spelling(flag, known);
      throw InputError(fmt::format("unknown option {}; {}", in_quotes(flag),
                                   nearest.empty()
                                       ? fmt::format("`{} --help` lists the options", app.get_name())
                                       : "did you mean " + in_quotes(nearest) + "?"));
    }
    const CLI::Option* option = flag.starts_with('-') ? app.get_option_no_throw(flag) : nullptr;
    if (option && !awaiting_value.empty()) throw InputError(awaiting_value + " needs a value before " + flag);
    if (option && argument == flag + '=') throw InputError(flag + " is empty");
    awaiting_value = option && argument == flag && option->get_items_expected_min() > 0 ? flag : "";
  }
}

// False if the arguments asked for the help or the version.
bool parse(CLI::App& app, std::span<const char* const> arguments) {
  check_flags(app, arguments);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see `{} --help`", error.what(), app.get_name()));
  }
}

// Where a command's own arguments end, if its operand is a program. That program's flags are never ours, even
// when the user has left out the "--".
std::size_t start_of_program(const CLI::App& app, std::span<const char* const> arguments) {
  std::size_t index = 0;
  for (; index < arguments.size() && arguments[index][0] == '-'; ++index) {
    if (arguments[index] == std::string_view{"--"}) break;
    const CLI::Option* option = app.get_option_no_throw(arguments[index]);
    if (option && option->get_items_expected_min() > 0) ++index;
  }
  return std::min(index, arguments.size());
}

void print_overview(std::span<const CommandEntry> commands, std::span<const char* const> arguments) {
  CLI::App app{kProgramSummary, "impel"};
  app.set_version_flag("--version", "impel " IMPEL_VERSION);
  for (const CommandEntry& entry : commands) app.add_subcommand(entry.name, entry.summary)->group("Commands");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(fmt::format(
      "Examples:\n    impel doctor\n    impel compare unar\n    impel help compare\n\nExit codes: {}",
      kExitCodes));
  if (parse(app, arguments)) throw InputError("name a command\n\n" + app.help());
}

}  // namespace

std::string shown_default_of(const Option& option) {
  if (const auto* text = std::get_if<std::string*>(&option.target)) return **text;
  if (const auto* number = std::get_if<std::uint64_t*>(&option.target)) return std::to_string(**number);
  const auto* reader = std::get_if<Reader>(&option.target);
  return reader ? reader->shown_default : "";
}

std::unique_ptr<Command> parse_command_line(std::span<const CommandEntry> commands, int argc,
                                            const char* const* argv) {
  std::span<const char* const> arguments{argv + 1, argv + argc};
  if (arguments.empty() || arguments.front()[0] == '-') {
    print_overview(commands, arguments);
    return nullptr;
  }

  std::string_view name = arguments.front();
  auto entry = std::ranges::find(commands, name, &CommandEntry::name);
  if (entry == commands.end()) {
    std::vector<std::string> known;
    for (const CommandEntry& other : commands) known.emplace_back(other.name);
    throw InputError(unknown_name("command", name, known));
  }

  std::unique_ptr<Command> command = entry->make();
  CLI::App app{entry->summary, fmt::format("impel {}", name)};
  app.get_formatter()->column_width(36);
  arguments = arguments.subspan(1);
  command->arguments.assign(arguments.begin(), arguments.end());
  auto dashes = std::ranges::find(arguments, std::string_view{"--"});
  std::span<const char* const> verbatim;
  std::vector<std::string>* rest = nullptr;
  std::string footer = boost::replace_all_copy(fmt::format("Examples:\n{}", entry->examples), "\n", "\n    ");
  for (const Option& option : command->options()) {
    if (option.names == "--") {
      footer.insert(0, option.help + "\n\n");
      if (rest) rest = std::get<std::vector<std::string>*>(option.target);
      continue;
    }
    CLI::Option* added = std::visit(Binder{app, option}, option.target);
    added->type_name(option.value_name)->required(option.required)->default_str(shown_default_of(option));
    if (option.names == "PROGRAM") dashes = arguments.begin() + start_of_program(app, arguments);
    const auto first = dashes + (dashes != arguments.end() && *dashes == std::string_view{"--"} ? 1 : 0);
    // The arguments after "--" bypass CLI11, which would split one such as "[a,b]".
    if (added->get_positional() && added->get_allow_extra_args() && first != arguments.end()) {
      rest = std::get<std::vector<std::string>*>(option.target);
      verbatim = {first, arguments.end()};
      added->required(false);
    }
  }
  app.footer(footer);
  if (!parse(app, rest ? std::span{arguments.begin(), dashes} : arguments)) return nullptr;
  if (rest) rest->insert(rest->end(), verbatim.begin(), verbatim.end());
  return command;
}

}  // namespace impel
