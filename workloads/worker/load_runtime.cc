#include "workloads/worker/load_runtime.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "runtime/shared/policy_spelling.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/worker/channel.h"

namespace impel {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<Choice> choices(const Library& library, const Runtime& runtime, const RuntimeOption& option) {
  std::vector<Choice> all;
  for (impel_choice choice; library.impel_get_choice(number_of(option), all.size(), &choice);) {
    all.push_back({choice.name, choice.summary, split(choice.parameters, ' ')});
  }
  if (option.value != &RuntimeOptions::policy) return all;
  for (const OwnPolicy& own : runtime.own_policies) all.push_back(own.choice);
  return all;
}

// The runtime refuses a wrong name too, but does not say what was probably meant.
void check_spelling(const RuntimeOption& option, const std::string& value, const std::vector<Choice>& all) {
  std::vector<std::string> names;
  for (const Choice& choice : all) names.push_back(choice.name);
  const auto [name, settings, is_file] = shared::split_policy(value);
  // Paths that differ only in letter case are different files.
  const auto exact = std::ranges::find(all, name, &Choice::name);
  if (is_file && exact == all.end()) throw InputError{unknown_name(option.noun, name, names)};
  const Choice& choice = exact != all.end() ? *exact : all[index_of_name(option.noun, name, names)];
  if (choice.parameters.empty()) return;
  for (const std::string& setting : split(std::string{settings}, ':'))
    std::ignore =
        index_of_name(choice.name + " parameter", setting.substr(0, setting.find('=')), choice.parameters);
}

void set(const Library& library, const Runtime& runtime, const RuntimeOption& option,
         const std::string& value) {
  check_spelling(option, value, choices(library, runtime, option));
  const OwnPolicy* own = runtime.own_policy_in(value);
  if (own && !library.impel_describe_policy)
    throw InputError{fmt::format("runtime {} is too old to load a policy", in_quotes(runtime.name))};
  char error[1024] = "it contains a NUL character";
  if (value.find('\0') != std::string::npos ||
      !library.impel_set_option(number_of(option), runtime.as_loaded(option, value).c_str(), error,
                                sizeof error)) {
    throw InputError{fmt::format(
        "{} {}: {}", option.noun, in_quotes(value),
        own ? boost::replace_all_copy(std::string{error}, own->library.native(), own->choice.name) : error)};
  }
}

// Users know their policy by the name that they gave it, and not by the library that was built from it.
void describe_own_policy(const Library& library, const OwnPolicy& own, RuntimeDescription& description) {
  impel_choice loaded;
  library.impel_describe_policy(&loaded);
  description.in_force.policy.replace(0, std::strlen(loaded.name), own.choice.name);
  for (Choice& choice : description.choices.at("policies")) {
    if (choice.name == own.choice.name) choice = {choice.name, loaded.summary, split(loaded.parameters, ' ')};
  }
  static const std::string name = description.in_force.policy;
  library.impel_set_policy_error_handler([](const char* sentence) {
    answer_and_exit("refused", fmt::format("policy {}: {}", in_quotes(name), sentence));
  });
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

// The runtime would end the worker as it loads.
void check_allocator() {
  const char* given = std::getenv("IMPEL_ALLOCATOR");
  if (given != nullptr && !folded(given).empty())
    std::ignore = index_of_name("IMPEL_ALLOCATOR", given, std::vector<std::string>{"slabs", "malloc"});
}

}  // namespace

ConfiguredLibrary load_runtime(Runtime runtime, const RuntimeOptions& options) {
  const RuntimeOptions inherited = take_from_environment();
  // The environment is trusted to name a policy's file. A request is not.
  if (const auto [name, settings, is_file] = shared::split_policy(inherited.policy); is_file)
    runtime.own_policies.insert(runtime.own_policies.begin(), {{std::string{name}}, name});
  const std::string rcu = request_rcu(options.rcu.empty() ? inherited.rcu : options.rcu);
  check_allocator();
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
        set(library, runtime, option, value);
    } catch (const InputError& error) {
      if (!given.empty()) throw;
      throw InputError{fmt::format("{}: {}", option.variable, error.what())};
    }
    description.in_force.*option.value = library.impel_get_option(number_of(option));
    description.choices[option.plural] = choices(library, runtime, option);
    if (option.value == &RuntimeOptions::policy && runtime.own_policy_in(value))
      describe_own_policy(library, *runtime.own_policy_in(value), description);
  }
  if (is_impel && !options.rcu.empty() && rcu != description.in_force.rcu)
    throw InputError{fmt::format("RCU scheme {} is not available here", in_quotes(options.rcu))};
  return {library, description};
}

}  // namespace impel
