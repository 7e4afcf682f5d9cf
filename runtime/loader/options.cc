// The options API, and the environment variables behind it.
#include "loader/options.h"

#include <impel/options.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

#include "abi/rules.h"
#include "base/fatal.h"
#include "base/shared_counts.h"
#include "cache/loaded_policy.h"
#include "classes/change.h"
#include "objects/associations.h"
#include "objects/slabs.h"
#include "rcu/rseq.h"
#include "shared/policy_spelling.h"

namespace impel {
namespace {

// By impel_option.
constexpr std::array kVariables{"IMPEL_CACHE_POLICY", "IMPEL_INVALIDATION", "IMPEL_ASSOCIATIONS",
                                "IMPEL_RCU"};
constexpr std::array kNouns{"policy", "invalidation mode", "association table", "reclamation scheme"};

// By Invalidation.
constexpr std::array<impel_choice, 2> kInvalidationModes{{
    {"selective", "Removes only the changed selectors from the caches that inherit them", ""},
    {"flush", "Empties the caches of the changed class and all its subclasses, as Apple does", ""},
}};

constexpr std::array<impel_choice, 2> kSchemes{{
    {"rseq", "Probes are restartable sequences: a hit writes nothing that another thread reads", ""},
    {"epoch", "Probes announce themselves in a per-thread record; needs nothing of the kernel", ""},
}};

std::optional<impel_choice> choice_at(impel_option option, size_t index) {
  if (option == IMPEL_OPTION_POLICY && index < all_policies().size()) {
    const Policy& policy = *all_policies()[index];
    return impel_choice{policy.name, policy.summary, policy.parameters};
  }
  if (option == IMPEL_OPTION_ASSOCIATIONS && index < all_association_tables().size()) {
    return impel_choice{all_association_tables()[index]->name, all_association_tables()[index]->summary, ""};
  }
  if (option == IMPEL_OPTION_INVALIDATION && index < kInvalidationModes.size())
    return kInvalidationModes[index];
  if (option == IMPEL_OPTION_RCU && index < kSchemes.size()) return kSchemes[index];
  return std::nullopt;
}

std::string normalized(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::isspace(static_cast<unsigned char>(letter)) != 0) continue;
    result += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return result;
}

size_t index_named(impel_option option, const std::string& name) {
  std::string names;
  for (size_t index = 0; const auto choice = choice_at(option, index); ++index) {
    if (name == choice->name) return index;
    names += (index == 0 ? "" : ", ") + std::string{choice->name};
  }
  throw std::invalid_argument("there is no " + std::string{kNouns[option]} + " '" + name + "'; there are " +
                              names);
}

enum class When { kStartUp, kLater };

void set_policy(std::string_view typed) {
  const auto [name, settings, is_file] = shared::split_policy(typed);
  const Policy& policy = is_file ? load_policy(std::string{name})
                                 : *all_policies()[index_named(IMPEL_OPTION_POLICY, normalized(name))];
  Guard guard{classes_lock()};
  choose_policy(policy, normalized(settings));
}

void set(impel_option option, std::string_view typed, When when) {
  if (option == IMPEL_OPTION_POLICY) return set_policy(typed);
  const std::string value = normalized(typed);
  const size_t index = index_named(option, value);
  if (option == IMPEL_OPTION_INVALIDATION) {
    invalidation.store(static_cast<Invalidation>(index));
  } else if (option == IMPEL_OPTION_ASSOCIATIONS) {
    if (choose_association_table(*all_association_tables()[index])) return;
    throw std::invalid_argument("the association table cannot change while it holds associations");
  } else if (when == When::kStartUp) {
    if (index == 0) start_rseq();
  } else if (value != impel_get_option(option)) {
    throw std::invalid_argument("the reclamation scheme is fixed at start-up, by IMPEL_RCU and the kernel");
  }
}

// A comparison must know if a side runs with other options than it names.
void tell_watcher_of(impel_option option, std::string_view value) {
  if (sharing.file == nullptr) return;
  const uint64_t expected = sharing.file->expected_options[option];
  if (expected != 0 && expected != shared::digest_of_option(value))
    sharing.file->overridden_options |= uint64_t{1} << option;
}

// It is not an impel_option, since it is for finding faults and not for comparing.
void choose_allocator() {
  const char* given = secure_getenv("IMPEL_ALLOCATOR");
  const std::string name = normalized(given != nullptr ? given : "");
  if (!name.empty() && name != "slabs" && name != "malloc") {
    warn("IMPEL_ALLOCATOR: there is no allocator '%s'; there are slabs, malloc", name.c_str());
    std::_Exit(2);
  }
  if (rules::kCutsObjectsFromSlabs && name != "malloc" && !is_heap_checked()) start_slabs();
}

}  // namespace

void read_options_from_environment() {
  choose_allocator();
  for (const auto option :
       {IMPEL_OPTION_POLICY, IMPEL_OPTION_INVALIDATION, IMPEL_OPTION_ASSOCIATIONS, IMPEL_OPTION_RCU}) {
    const char* given = secure_getenv(kVariables[option]);
    const bool is_given = given != nullptr && !normalized(given).empty();
    const char* value = is_given ? given : choice_at(option, 0)->name;
    try {
      set(option, value, When::kStartUp);
      tell_watcher_of(option, value);
    } catch (const std::invalid_argument& refusal) {
      warn("%s: %s", kVariables[option], refusal.what());
      std::_Exit(2);
    }
  }
}

}  // namespace impel

using namespace impel;

bool impel_get_choice(impel_option option, size_t index, impel_choice* choice) {
  const std::optional<impel_choice> found = choice_at(option, index);
  if (found && choice != nullptr) *choice = *found;
  return found.has_value();
}

bool impel_describe_policy(impel_choice* choice) {
  ensure_started();
  const Policy& policy = *current_policy().policy;
  if (choice != nullptr) *choice = {policy.name, policy.summary, policy.parameters};
  return policy.defaults.loaded != nullptr;
}

void impel_set_policy_error_handler(impel_policy_error_handler handler) { set_policy_error_handler(handler); }

bool impel_set_option(impel_option option, const char* value, char* error, size_t error_size) {
  ensure_started();
  try {
    if (!choice_at(option, 0)) throw std::invalid_argument("there is no such option");
    set(option, value != nullptr ? value : "", When::kLater);
    tell_watcher_of(option, value != nullptr ? value : "");
    return true;
  } catch (const std::invalid_argument& refusal) {
    if (error != nullptr) std::snprintf(error, error_size, "%s", refusal.what());
    return false;
  }
}

const char* impel_get_option(impel_option option) {
  ensure_started();
  switch (option) {
    case IMPEL_OPTION_POLICY:
      return current_policy().spelling;
    case IMPEL_OPTION_INVALIDATION:
      return kInvalidationModes[static_cast<size_t>(invalidation.load())].name;
    case IMPEL_OPTION_ASSOCIATIONS:
      return association_table().name;
    case IMPEL_OPTION_RCU:
      return kSchemes[using_rseq() ? 0 : 1].name;
  }
  return nullptr;
}

const char* impel_version() { return IMPEL_VERSION; }
