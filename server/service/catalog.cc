#include "server/service/catalog.h"

#include <fmt/format.h>

#include "server/report/phrases.h"
#include "workloads/base/input_error.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/json.h"
#include "workloads/input/spelling.h"
#include "workloads/program/own_policy.h"
#include "workloads/run/supervisor.h"
#include "workloads/scenario/scenario.h"

namespace impel {
namespace {

using nlohmann::json;

json describe_entry(const Runtime& runtime) {
  json entry{{"name", runtime.name}, {"summary", runtime.summary}};
  RuntimeDescription description;
  try {
    description = describe_runtime(runtime);
  } catch (const InputError& error) {
    entry["error"] = error.what();
  }
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (option.heading) entry[option.plural] = description.choices[option.plural];
  }
  return entry;
}

}  // namespace

void Catalog::register_workload(std::string_view path) {
  Workload added = load_workload(path);
  for (const Workload& other : workloads_) {
    if (folded(other.name) == folded(added.name)) {
      throw InputError(fmt::format("{}: there is already a workload called {}", path, in_quotes(other.name)));
    }
  }
  workloads_.push_back(std::move(added));
}

void Catalog::register_runtime(std::string_view definition) {
  const std::size_t equals = definition.find('=');
  if (equals == 0 || equals == definition.npos) {
    throw InputError(fmt::format("--runtime takes NAME=LIBRARY, not {}", in_quotes(definition)));
  }
  runtimes_.add(std::string{definition.substr(0, equals)}, definition.substr(equals + 1));
  (void)describe_runtime(runtimes_.list().back());  // refuses a library that is not a runtime
}

void Catalog::register_policy(std::string_view definition) {
  const std::size_t equals = definition.find('=');
  const std::filesystem::path file = definition.substr(equals + 1);
  const std::string name =
      folded(equals == definition.npos ? file.stem().native() : definition.substr(0, equals));
  if (name.empty() || name == kNoChoice ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != name.npos) {
    throw InputError(
        fmt::format("--policy takes NAME=FILE, with a name of letters, digits and hyphens, not {}",
                    in_quotes(definition)));
  }
  if (std::ranges::count(describe_runtime(runtimes_.default_runtime()).choices.at("policies"), name,
                         &Choice::name) > 0)
    throw InputError(
        fmt::format("there is already a policy called {}; give another name, as NAME=FILE", in_quotes(name)));
  runtimes_.add(prepare_policy(name, file));
}

const Workload& Catalog::workload(std::string_view name) const {
  std::vector<std::string> names;
  for (const Workload& known : workloads_) names.push_back(known.name);
  return workloads_[index_of_name("scenario", name, names)];
}

json Catalog::describe() const {
  json catalog;
  for (const Workload& known : workloads_) {
    catalog["workloads"].push_back({{"name", known.name},
                                    {"kind", known.kind == Workload::Kind::trace ? "trace" : "scenario"},
                                    {"summary", known.summary},
                                    {"roles", scenario_of(known).roles()}});
  }
  for (const Runtime& runtime : runtimes_.list()) catalog["runtimes"].push_back(describe_entry(runtime));
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (option.heading)
      catalog["options"].push_back({{"key", option.key}, {"plural", option.plural}, {"title", option.noun}});
  }
  for (const Metric& metric : kMetrics)
    catalog["measures"].push_back({{"name", metric.name}, {"title", metric_title(metric.name)}});
  return catalog;
}

}  // namespace impel
