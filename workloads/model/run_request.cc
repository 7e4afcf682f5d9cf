#include "workloads/model/run_request.h"

#include "runtime/shared/policy_spelling.h"
#include "workloads/input/spelling.h"

namespace impel {

const OwnPolicy* Runtime::own_policy_in(std::string_view policy) const {
  const auto [given, settings, is_file] = shared::split_policy(policy);
  for (const OwnPolicy& own : own_policies) {
    if (is_file ? own.choice.name == given : folded(own.choice.name) == folded(given)) return &own;
  }
  return nullptr;
}

std::string Runtime::as_loaded(const RuntimeOption& option, const std::string& value) const {
  const OwnPolicy* own = option.value == &RuntimeOptions::policy ? own_policy_in(value) : nullptr;
  if (own == nullptr) return value;
  const std::string_view settings = shared::split_policy(value).settings;
  return own->library.native() + (settings.empty() ? "" : ":") + std::string{settings};
}

}  // namespace impel
