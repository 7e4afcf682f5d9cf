#include "workloads/stress/worker/stressed_runtime.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "workloads/base/input_error.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

std::optional<StressedRuntime> loaded;

bool is_pinned(impel_option option) {
  const char* value = std::getenv(kRuntimeOptions[option].variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

StressedRuntime::StressedRuntime(const std::string& path) : Library{path} {
  if (family() == Family::bare_jump) throw InputError{"a bare jump has no classes, so it cannot be stressed"};
  if (family() == Family::objfw)
    throw InputError{
        "ObjFW's runtime cannot be stressed, since it has no calls to swizzle methods or dispose of classes"};
  // Compiled categories look for the runtime in the global scope.
  dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

void StressedRuntime::prefer(impel_option option, const std::string& value) const {
  if (!impel_set_option) return;
  char error[256];
  if (!is_pinned(option) && !impel_set_option(option, value.c_str(), error, sizeof error)) {
    violation(fmt::format("choosing {} between rounds", value), "success", error);
  }
  RuntimeOptions in_force;
  for (const RuntimeOption& each : kRuntimeOptions) in_force.*each.value = impel_get_option(number_of(each));
  scoreboard().options.set(describe_options(in_force));
}

void StressedRuntime::vary_options(Random& random) const {
  if (!impel_get_choice) return;
  for (const RuntimeOption& each : kRuntimeOptions) {
    if (each.effect == RuntimeOption::Effect::fixed_at_load) continue;
    const impel_option option = number_of(each);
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
