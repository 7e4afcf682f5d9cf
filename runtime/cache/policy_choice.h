// Which growth policy is in force, and with what parameters.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/locks.h"
#include "cache/policy.h"

namespace impel {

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
