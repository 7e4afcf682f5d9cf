// The choices that Impel's runtime offers. Flags, request keys, labels and reports are all made from the
// table here, so outside the runtime a new option needs only a member and a row.
#pragma once

#include <array>
#include <boost/describe/class.hpp>
#include <string>

namespace impel {

// What a runtime without choices has for each option.
inline constexpr char kNoChoice[] = "none";

// An empty value stands for the runtime's default.
struct RuntimeOptions {
  static constexpr bool kInlineKeys = true;

  std::string policy;  // with any parameters: "rehash:initial=8"
  std::string invalidation;
  std::string associations;
  std::string rcu;
};
BOOST_DESCRIBE_STRUCT(RuntimeOptions, (), (policy, invalidation, associations, rcu))

struct RuntimeOption {
  enum class Effect { on_counts, on_time, fixed_at_load };

  std::string RuntimeOptions::* value;
  const char* key;      // in JSON, labels and flags
  const char* plural;   // the key and the flag of a list of values
  const char* noun;     // in messages
  const char* heading;  // in `impel list`; null if it is not listed
  const char* variable;
  const char* help;
  Effect effect;  // a baseline has a row for each value of an option that acts on counts
};

// In the order of impel_option, in <impel/options.h>.
inline constexpr auto kRuntimeOptions = std::to_array<RuntimeOption>({
    {&RuntimeOptions::policy, "policy", "policies", "policy",
     "Cache policies (--policy NAME, or NAME:PARAMETER=VALUE)", "IMPEL_CACHE_POLICY",
     "Cache growth policy, with any parameters, as in rehash:initial=8", RuntimeOption::Effect::on_counts},
    {&RuntimeOptions::invalidation, "invalidation", "invalidations", "invalidation mode",
     "Invalidation (--invalidation)", "IMPEL_INVALIDATION",
     "What a change to methods removes from the caches", RuntimeOption::Effect::on_counts},
    {&RuntimeOptions::associations, "associations", "associations", "association table",
     "Association tables (--associations)", "IMPEL_ASSOCIATIONS", "Where associated objects are kept",
     RuntimeOption::Effect::on_time},
    {&RuntimeOptions::rcu, "rcu", "rcus", "RCU scheme", nullptr, "IMPEL_RCU",
     "How retired tables are reclaimed: rseq or epoch", RuntimeOption::Effect::fixed_at_load},
});

// "policy adaptive, invalidation selective, ..."
inline std::string describe_options(const RuntimeOptions& options) {
  std::string text;
  for (const RuntimeOption& option : kRuntimeOptions)
    text += std::string{text.empty() ? "" : ", "} + option.key + " " + options.*option.value;
  return text;
}

}  // namespace impel
