#include "workloads/worker/load_runtime.h"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<Choice> choices(const Library& library, const RuntimeOption& option) {
  std::vector<Choice> all;
  for (impel_choice choice; library.impel_get_choice(number_of(option), all.size(), &choice);) {
    all.push_back({choice.name, choice.summary, split(choice.parameters, ' ')});
  }
  return all;
}

// The runtime refuses a wrong name too, but does not say what was probably meant.
void check_spelling(const RuntimeOption& option, const std::string& value, const std::vector<Choice>& all) {
  std::vector<std::string> names;
  for (const Choice& choice : all) names.push_back(choice.name);
  const std::vector<std::string> parts = split(value, ':');
  const Choice& choice = all[index_of_name(option.noun, parts.front(), names)];
  for (std::size_t i = 1; i < parts.size() && !choice.parameters.empty(); ++i) {
    std::ignore =
        index_of_name(choice.name + " parameter", parts[i].substr(0, parts[i].find('=')), choice.parameters);
  }
}

void set(const Library& library, const RuntimeOption& option, const std::string& value) {
  check_spelling(option, value, choices(library, option));
  char error[512] = "it contains a NUL character";
  if (value.find('\0') != std::string::npos ||
      !library.impel_set_option(number_of(option), value.c_str(), error, sizeof error)) {
    throw InputError{fmt::format("{} {}: {}", option.noun, in_quotes(value), error)};
  }
}

// A bad value in the environment would end the worker as the runtime loads, which would look like a crash.
RuntimeOptions take_from_environment() {
  RuntimeOptions options;
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (const char* value = std::getenv(option.variable)) options.*option.value = value;
    unsetenv(option.variable);
  }
  return options;
}

// The scheme is fixed as the runtime loads, so it cannot wait to be set like the others.
std::string request_rcu(const std::string& scheme) {
  if (scheme.empty() || scheme == kNoChoice) return "";
  const std::vector<std::string> schemes{"rseq", "epoch"};
  const std::string& chosen = schemes[index_of_name("RCU scheme", scheme, schemes)];
  setenv("IMPEL_RCU", chosen.c_str(), 1);
  return chosen;
}

}  // namespace

ConfiguredLibrary load_runtime(const Runtime& runtime, const RuntimeOptions& options) {
  const RuntimeOptions inherited = take_from_environment();
  const std::string rcu = request_rcu(options.rcu.empty() ? inherited.rcu : options.rcu);
  const Library library{runtime.library};
  const bool is_impel = library.family() == Library::Family::impel;
  RuntimeDescription description{library.family_name(), is_impel ? library.impel_version() : ""};

  for (const RuntimeOption& option : kRuntimeOptions) {
    const std::string& given = options.*option.value;
    if (!is_impel && !given.empty() && given != kNoChoice) {
      throw InputError{fmt::format("runtime {} has no choice of {}, so {} cannot apply",
                                   in_quotes(runtime.name), option.noun, in_quotes(given))};
    }
    description.in_force.*option.value = kNoChoice;
    if (!is_impel) continue;
    const std::string& value = given.empty() ? inherited.*option.value : given;
    try {
      if (!value.empty() && option.effect != RuntimeOption::Effect::fixed_at_load)
        set(library, option, value);
    } catch (const InputError& error) {
      if (!given.empty()) throw;
      throw InputError{fmt::format("{}: {}", option.variable, error.what())};
    }
    description.in_force.*option.value = library.impel_get_option(number_of(option));
    description.choices[option.plural] = choices(library, option);
  }
  if (is_impel && !options.rcu.empty() && rcu != description.in_force.rcu)
    throw InputError{fmt::format("RCU scheme {} is not available here", in_quotes(options.rcu))};
  return {library, description};
}

}  // namespace impel
