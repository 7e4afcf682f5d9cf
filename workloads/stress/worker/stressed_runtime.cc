#include "workloads/stress/worker/stressed_runtime.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "workloads/input/input_error.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// By impel_option.
constexpr std::array kVariables{"IMPEL_CACHE_POLICY", "IMPEL_INVALIDATION", "IMPEL_ASSOCIATIONS"};

std::optional<StressedRuntime> loaded;

bool is_pinned(impel_option option) {
  const char* value = std::getenv(kVariables[option]);
  return value != nullptr && *value != '\0';
}

}  // namespace

StressedRuntime::StressedRuntime(const std::string& path) : Library{path} {
  if (family() == Family::bare_jump) throw InputError{"a bare jump has no classes, so it cannot be stressed"};
  // Compiled categories look for the runtime in the global scope.
  dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

void StressedRuntime::prefer(impel_option option, const std::string& value) const {
  if (!impel_set_option) return;
  char error[256];
  if (!is_pinned(option) && !impel_set_option(option, value.c_str(), error, sizeof error)) {
    violation(fmt::format("choosing {} between rounds", value), "success", error);
  }
  scoreboard().options.set(
      fmt::format("policy {}, invalidation {}, associations {}, rcu {}",
                  impel_get_option(IMPEL_OPTION_POLICY), impel_get_option(IMPEL_OPTION_INVALIDATION),
                  impel_get_option(IMPEL_OPTION_ASSOCIATIONS), impel_get_option(IMPEL_OPTION_RCU)));
}

void StressedRuntime::vary_options(Random& random) const {
  if (!impel_get_choice) return;
  for (const auto option : {IMPEL_OPTION_POLICY, IMPEL_OPTION_INVALIDATION, IMPEL_OPTION_ASSOCIATIONS}) {
    std::vector<std::string> values;
    impel_choice choice{};
    for (std::size_t i = 0; impel_get_choice(option, i, &choice); ++i) {
      values.emplace_back(choice.name);
      // A cache this small evicts all the time, so entries move while senders look for them.
      if (values.back() == "bounded") values.emplace_back("bounded:cap=16");
    }
    // Half of the rounds go to the default, which is what programs run.
    prefer(option, values[random.chance(0.5) ? 0 : random.below(values.size())]);
  }
}

void load_stressed_runtime(const std::string& path) { loaded.emplace(path); }

const StressedRuntime& stressed_runtime() { return *loaded; }

}  // namespace impel
