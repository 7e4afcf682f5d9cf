// A user's policy, from a shared library that was written against <impel/policy.h>.
#pragma once

#include <impel/options.h>

#include "cache/policy.h"

namespace impel {

// It is never unloaded, and loading one twice gives the same. Call it with no lock held, since a library's
// constructors may call the runtime. Throws std::invalid_argument.
const Policy& load_policy(const std::string& path);

void set_policy_error_handler(impel_policy_error_handler handler);

}  // namespace impel
