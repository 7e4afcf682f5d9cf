#include "workloads/worker/options.h"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/run/run_request.h"

namespace impel {
namespace {

struct Option {
  impel_option key;
  const char* kind;
  const char* variable;
  std::string RuntimeOptions::* value;
};

constexpr Option kOptions[] = {
    {IMPEL_OPTION_POLICY, "policy", "IMPEL_CACHE_POLICY", &RuntimeOptions::policy},
    {IMPEL_OPTION_INVALIDATION, "invalidation mode", "IMPEL_INVALIDATION", &RuntimeOptions::invalidation},
    {IMPEL_OPTION_ASSOCIATIONS, "association table", "IMPEL_ASSOCIATIONS", &RuntimeOptions::associations},
    {IMPEL_OPTION_RCU, "RCU scheme", "IMPEL_RCU", &RuntimeOptions::rcu}};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<Choice> choices(const Library& library, impel_option option) {
  std::vector<Choice> all;
  for (impel_choice choice; library.impel_get_choice(option, all.size(), &choice);) {
    all.push_back({choice.name, choice.summary, split(choice.parameters, ' ')});
  }
  return all;
}

// The runtime refuses a wrong name too, but does not say what was probably meant.
void check_spelling(const Option& option, const std::string& value, const std::vector<Choice>& all) {
  std::vector<std::string> names;
  for (const Choice& choice : all) names.push_back(choice.name);
  const std::vector<std::string> parts = split(value, ':');
  const Choice& choice = all[index_of_name(option.kind, parts.front(), names)];
  for (std::size_t i = 1; i < parts.size() && !choice.parameters.empty(); ++i) {
    std::ignore =
        index_of_name(choice.name + " parameter", parts[i].substr(0, parts[i].find('=')), choice.parameters);
  }
}

void set(const Library& library, const Option& option, const std::string& value) {
  check_spelling(option, value, choices(library, option.key));
  char error[512] = "it contains a NUL character";
  if (value.find('\0') != std::string::npos ||
      !library.impel_set_option(option.key, value.c_str(), error, sizeof error)) {
    throw InputError{fmt::format("{} {}: {}", option.kind, in_quotes(value), error)};
  }
}

// A bad value in the environment would end the worker as the runtime loads, which would look like a crash.
RuntimeOptions take_from_environment() {
  RuntimeOptions options;
  for (const Option& option : kOptions) {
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

Description describe_peer(const Library& library, const Job& job) {
  Description description{{.family = library.family_name(), .rcu = kNoChoice}};
  for (const Option& option : kOptions) {
    const std::string& value = job.options.*option.value;
    if (!value.empty() && value != kNoChoice) {
      throw InputError{fmt::format("runtime {} has no choice of {}, so {} cannot apply",
                                   in_quotes(job.runtime), option.kind, in_quotes(value))};
    }
    description.in_force.*option.value = kNoChoice;
  }
  return description;
}

}  // namespace

ConfiguredLibrary load_runtime(const Job& job) {
  const RuntimeOptions inherited = take_from_environment();
  const std::string rcu = request_rcu(job.options.rcu.empty() ? inherited.rcu : job.options.rcu);
  const Library library{{job.library.begin(), job.library.end()}};
  if (library.family() != Library::Family::impel) return {library, describe_peer(library, job)};

  RuntimeOptions in_force;
  for (const Option& option : kOptions) {
    const std::string& given = job.options.*option.value;
    const std::string& value = given.empty() ? inherited.*option.value : given;
    try {
      if (!value.empty() && option.key != IMPEL_OPTION_RCU) set(library, option, value);
    } catch (const InputError& error) {
      if (!given.empty()) throw;
      throw InputError{fmt::format("{}: {}", option.variable, error.what())};
    }
    in_force.*option.value = library.impel_get_option(option.key);
  }
  if (!job.options.rcu.empty() && rcu != in_force.rcu) {
    throw InputError{fmt::format("RCU scheme {} is not available here", in_quotes(job.options.rcu))};
  }
  return {
      library,
      {{library.family_name(), library.impel_version(), in_force.rcu, choices(library, IMPEL_OPTION_POLICY),
        choices(library, IMPEL_OPTION_INVALIDATION), choices(library, IMPEL_OPTION_ASSOCIATIONS)},
       in_force}};
}

}  // namespace impel
