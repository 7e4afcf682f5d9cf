#include "server/cli/manual.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "server/service/catalog.h"
#include "workloads/run/supervisor.h"
#include "workloads/stress/catalog.h"

namespace impel {
namespace {

using Words = std::vector<std::string>;

Words words_of(const std::string& text, char separator) {
  Words words;
  std::istringstream stream{text};
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

bool is_flag(const Option& option) { return option.names.starts_with('-') && option.names != "--"; }
bool takes_several(const Option& option) {
  const auto* reader = std::get_if<Reader>(&option.target);
  return std::holds_alternative<Words*>(option.target) || (reader && reader->repeats);
}

std::string roff(std::string text) {
  for (const auto& [plain, escaped] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n.", "\n\\&."}})
    boost::replace_all(text, plain, escaped);
  return text.starts_with('.') ? "\\&" + text : text;
}

std::string man_heading(const std::string& name, const std::string& summary, const std::string& synopsis) {
  return fmt::format(".TH {0} 1 \"\" \"impel " IMPEL_VERSION
                     "\" \"Impel Manual\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {1}\n.SH SYNOPSIS\n{2}\n",
                     roff(name), roff(summary), roff(synopsis));
}

std::string man_ending(const std::string& see_also) {
  return fmt::format(
      ".SH EXIT STATUS\n{}\n.SH SEE ALSO\n{}\n.PP\nThe manual is in share/doc/impel, and starts with "
      "README.md and docs/guide.md.\n",
      kExitCodes, see_also);
}

// What can stand after a flag, or as a positional argument.
struct Completion {
  Words words;
  bool files = false;
};

class Completions {
 public:
  explicit Completions(std::span<const CommandEntry> commands) {
    for (const CommandEntry& command : commands) by_name_["COMMAND"].words.emplace_back(command.name);
    for (const Workload& workload : builtin_workloads()) by_name_["WORKLOAD"].words.push_back(workload.name);
    for (const StressScenario& scenario : kStressScenarios)
      by_name_["--scenario"].words.emplace_back(scenario.name);
    by_name_["--runtime"] = by_name_["--runtimes"] = {{"impel", "gcc", "bare-jump"}, true};
    by_name_["--gate"].words = {"misses", "probes", "growths", "flushes", "bytes", "none"};
    const RuntimeDescription impel = describe_runtime(RuntimeRegistry{}.default_runtime());
    for (const RuntimeOption& option : kRuntimeOptions) {
      Completion choices{.files = option.value == &RuntimeOptions::policy};
      for (const Choice& choice : impel.choices.at(option.plural)) choices.words.push_back(choice.name);
      by_name_[fmt::format("--{}", option.key)] = by_name_[fmt::format("--{}", option.plural)] = choices;
    }
    by_name_["--sweep"] = by_name_["--policy"];
    by_name_["WORKLOAD"].files = true;
  }

  [[nodiscard]] Completion of(const Option& option) const {
    const std::string& value = is_flag(option) ? option.value_name : option.names;
    if (value.ends_with("FILE") || value.ends_with("LIBRARY") || value == "DIR") return {.files = true};
    const auto found = by_name_.find(words_of(option.names, ',').front());
    return found == by_name_.end() ? Completion{} : found->second;
  }

 private:
  std::map<std::string, Completion> by_name_;
};

constexpr char kBashCompletion[] =
    R"(# Completes the impel program's arguments. `impel help --bash` prints this.
_impel_offer() {{
  local start=
  if [[ $current == *,* ]]; then start=${{current%,*}},; fi
  mapfile -t COMPREPLY < <(compgen -P "$start" -W "$1" -- "${{current##*,}}")
  if [[ $2 ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -P "$start" "-$2" -- "${{current##*,}}")
  fi
}}

_impel() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} index
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then _impel_offer '{} --help --version' ''; return; fi
  if [[ $previous == -- ]]; then _impel_offer '' c; return; fi
  for ((index = 2; index < COMP_CWORD; ++index)); do
    if [[ ${{COMP_WORDS[index]}} == -- ]]; then _impel_offer '' f; return; fi
  done
  case ${{COMP_WORDS[1]}}:$previous:$current in
{}  esac
}}
complete -F _impel impel
)";

constexpr char kZshCompletion[] = R"(#compdef impel
# Completes the impel program's arguments. `impel help --zsh` prints this.
local command=$words[2] dashes=${{words[(i)--]}}
if ((CURRENT == 2)); then
  local -a commands=({})
  _describe command commands
  return
elif ((CURRENT > dashes)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return
fi
shift words
((CURRENT--))
case $command in
{}esac
)";

std::string zsh_text(std::string text) {
  for (const auto& [plain, escaped] : {std::pair{":", "\\:"}, {"]", "\\]"}, {"'", "'\\''"}})
    boost::replace_all(text, plain, escaped);
  return text;
}

std::string zsh_action(const Completion& completion, bool is_list) {
  const std::string words =
      completion.words.empty() ? "" : fmt::format("compadd {};", fmt::join(completion.words, " "));
  if (words.empty()) return completion.files ? "_files" : " ";
  return fmt::format("{{{}{}{}}}", is_list ? "compset -P \"*,\";" : "", words,
                     completion.files ? "_files" : "");
}

}  // namespace

std::string man_page(std::span<const CommandEntry> commands) {
  std::string page = man_heading("impel", kProgramSummary, "impel COMMAND [OPTIONS]") + ".SH COMMANDS\n";
  Words others;
  for (const CommandEntry& command : commands) {
    page += fmt::format(".TP\n.B {}\n{}\n", command.name, roff(command.summary));
    others.push_back(fmt::format("\\fBimpel\\-{}\\fR(1)", command.name));
  }
  page += ".SH ENVIRONMENT\n";
  for (const RuntimeOption& option : kRuntimeOptions)
    page += fmt::format(".TP\n.B {}\n{}\n", option.variable, roff(option.help));
  page += ".TP\n.B IMPEL_TOKEN\nThe server's token\n.TP\n.B CC\nThe compiler for a policy of your own\n";
  return page + man_ending(fmt::format("{}", fmt::join(others, ",\n")));
}

std::string man_page(const CommandEntry& command) {
  std::string synopsis = fmt::format("impel {} [OPTIONS]", command.name), options, description;
  const auto made = command.make();
  for (const Option& option : made->options()) {
    if (option.names == "--") {
      description = fmt::format(".SH DESCRIPTION\n.nf\n{}\n.fi\n", roff(option.help));
      continue;
    }
    if (!is_flag(option))
      synopsis += fmt::format(" {}{}{}", option.names == "PROGRAM" ? "-- " : "", option.names,
                              takes_several(option) ? "..." : "");
    const std::string usual = shown_default_of(option);
    options += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}\n",
                           roff(boost::replace_all_copy(option.names, ",", ", ")), roff(option.value_name),
                           roff(option.help), usual.empty() ? "" : roff(" (default " + usual + ")"));
  }
  return man_heading(fmt::format("impel-{}", command.name), command.summary, synopsis) + description +
         (options.empty() ? "" : ".SH OPTIONS\n" + options) +
         fmt::format(".SH EXAMPLES\n.nf\n{}\n.fi\n", roff(command.examples)) + man_ending("\\fBimpel\\fR(1)");
}

// The script's `case` patterns have the form COMMAND:PREVIOUS WORD:CURRENT WORD.
std::string bash_completion(std::span<const CommandEntry> commands) {
  const Completions completions{commands};
  const auto line = [](const Words& patterns, const Completion& completion) {
    return fmt::format("    {}) _impel_offer '{}' '{}' ;;\n", fmt::join(patterns, " | "),
                       fmt::join(completion.words, " "), completion.files ? "f" : "");
  };
  std::string cases;
  Words names;
  for (const CommandEntry& command : commands) {
    const std::string name = names.emplace_back(command.name);
    Completion flags{{"--help"}}, positional;
    const auto made = command.make();
    for (const Option& option : made->options()) {
      if (!is_flag(option)) {
        if (option.names != "--") positional = completions.of(option);
        continue;
      }
      Words patterns;
      for (const std::string& flag : words_of(option.names, ','))
        patterns.push_back(fmt::format("{}:{}:*", name, flags.words.emplace_back(flag)));
      if (!option.value_name.empty()) cases += line(patterns, completions.of(option));
    }
    cases += line({name + ":*:-*"}, flags) + line({name + ":*"}, positional);
  }
  return fmt::format(kBashCompletion, fmt::join(names, " "), cases);
}

std::string zsh_completion(std::span<const CommandEntry> commands) {
  const Completions completions{commands};
  std::string names, cases;
  for (const CommandEntry& command : commands) {
    names += fmt::format("\n    '{}:{}'", command.name, zsh_text(command.summary));
    cases += fmt::format("  {}) _arguments '--help[Show the help]'", command.name);
    const auto made = command.make();
    for (const Option& option : made->options()) {
      const std::string repeats = takes_several(option) ? "*" : "",
                        action = zsh_action(completions.of(option), is_flag(option));
      if (!is_flag(option) && option.names != "--")
        cases += fmt::format(" \\\n    '{}:{}:{}'", repeats, option.names, action);
      for (const std::string& flag : is_flag(option) ? words_of(option.names, ',') : Words{}) {
        const bool has_value = !option.value_name.empty();
        cases += fmt::format(" \\\n    '{}{}{}[{}]{}'", repeats, flag,
                             has_value && flag.starts_with("--") ? "=" : "", zsh_text(option.help),
                             has_value ? fmt::format(":{}:{}", zsh_text(option.value_name), action) : "");
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(kZshCompletion, names, cases);
}

}  // namespace impel
