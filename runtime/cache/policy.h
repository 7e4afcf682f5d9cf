// A growth policy decides what happens to a class's table before each new entry. One file in policies/ is one
// policy: policies/my_idea.cc defines `const Policy my_idea`, and the build finds it.
// A policy runs under the class's cache lock. It reads no clock, address or unseeded random number, so that
// counts repeat on every run and machine.
#pragma once

#include <impel/policy.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "base/locks.h"
#include "cache/table.h"

namespace impel {

struct Parameters {
  uint32_t initial = 4;  // slots in a class's first table
  double fill = 0.75;    // the share of its slots that a table may use
  uint32_t cap = Table::kMostSlots;
  // Any others that Policy::parameters names, in its order.
  std::array<double, IMPEL_MOST_PARAMETERS> own{};
  // For a user's policy, to which only `initial` means what it does above.
  const impel_policy* loaded = nullptr;
};

// The cache that an entry is about to join.
struct CacheView {
  uint32_t slots;
  uint32_t entries;
  uint32_t times_full;  // how often the policy has answered other than add(), modulo 256
  uint32_t& memory;     // the policy's own, for this class; 0 at first
  Table table;
  uint32_t hash;  // the new entry's

  // Whether the new entry would take the table past this share of its slots.
  [[nodiscard]] bool would_exceed(double share) const { return entries + 1 > share * slots; }
};

struct Decision {
  enum class Action { kAdd, kEvict, kKeep, kDrop };

  static Decision add() { return {Action::kAdd}; }
  static Decision evict_one() { return {Action::kEvict}; }
  // These publish a new table. `slots` is a power of two, and no fewer than now.
  static Decision keep_entries(uint32_t slots, uint32_t seed = 0) { return {Action::kKeep, slots, seed}; }
  static Decision drop_entries(uint32_t slots) { return {Action::kDrop, slots}; }

  // The table, new or old, is then watched: Policy::after_hit_away hears of its hits away from home.
  [[nodiscard]] Decision watching(bool on) const { return {action, slots, seed, on}; }

  Action action;
  uint32_t slots = 0;
  uint32_t seed = 0;
  bool watches = false;
};

struct Policy {
  const char* name;
  const char* summary;
  const char* parameters;  // the names of those that it heeds, separated by spaces
  Parameters defaults;
  Decision (*decide)(const CacheView& cache, const Parameters& parameters);
  // No entry is about to join, so add() leaves the table as it is. The only other answer is keep_entries().
  Decision (*after_hit_away)(const CacheView& cache) = nullptr;
};

namespace policies {
#define IMPEL_POLICY(name) extern const Policy name;
#include "policy_list.inc"
#undef IMPEL_POLICY
}  // namespace policies

// The policy in force, with its parameters.
struct PolicyChoice {
  const Policy* policy;
  Parameters parameters;
  const char* spelling;
};

// Removes and returns what comes before the separator, and removes the separator too.
std::string take_until(char separator, std::string_view& text);

// The default comes first.
std::span<const Policy* const> all_policies();

const PolicyChoice& current_policy();

// Takes "parameter=value:...", in lower case and without spaces. Throws std::invalid_argument.
void choose_policy(const Policy& policy, std::string_view settings) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
