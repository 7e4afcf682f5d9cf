#include "server/http/orders.h"

#include "workloads/base/input_error.h"
#include "workloads/input/fields.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

constexpr std::size_t kMostComparedWorkloads = 64;

Workload read_workload(Fields& fields, const Catalog& catalog, TraceStore& traces) {
  if (fields.has("scenario") == fields.has("trace")) {
    throw InputError(R"(give either "scenario", a name or an object, or "trace", an uploaded trace's id)");
  }
  if (fields.has("trace")) return traces.find(fields.get<std::string>("trace"));
  const Json& scenario = *fields.take("scenario");
  fields.expect(scenario.is_object() || scenario.is_string(), "scenario", "a name or an object", scenario);
  return scenario.is_object() ? workload_from_json(scenario) : catalog.workload(scenario.get<std::string>());
}

}  // namespace

RunRequest read_run_body(const Document& body, const Catalog& catalog, TraceStore& traces) {
  Fields::Names keys{"scenario", "trace", "runtime", "threads", "duration", "passes", "seed"};
  for (const RuntimeOption& option : kRuntimeOptions) keys.emplace_back(option.key);
  Fields fields{body, keys};
  RunRequest request{
      .workload = read_workload(fields, catalog, traces),
      .runtime = catalog.runtimes().find(fields.get("runtime", catalog.runtimes().default_runtime().name)),
      .threads = fields.get<std::optional<unsigned>>("threads"),
      .duration = fields.get<std::optional<Duration>>("duration"),
      .passes = fields.get<std::optional<std::uint64_t>>("passes"),
      .seed = fields.get<std::optional<std::uint64_t>>("seed")};
  for (const RuntimeOption& option : kRuntimeOptions)
    request.options.*option.value = fields.get<std::string>(option.key);
  return request;
}

std::unique_ptr<QueueJob> read_run_order(const Document& body, Service& service) {
  RunRequest request = read_run_body(body, service.catalog, service.traces);
  request.limits = service.limits.run;
  return make_run_job(completed(std::move(request)), service.metrics);
}

std::unique_ptr<QueueJob> read_comparison_order(const Document& body, Service& service) {
  Fields fields{body, {"workloads", "runtimes", "options"}};
  const RuntimeRegistry& runtimes = service.catalog.runtimes();
  for (const auto& [key, most] :
       {std::pair{"workloads", kMostComparedWorkloads}, {"runtimes", runtimes.list().size()}}) {
    if (fields.length(key) > most) fields.refuse(key, fmt::format("it takes a list of at most {}", most));
  }
  if (!fields.has("workloads") || fields.length("workloads") == 0U)
    throw InputError(R"("workloads" needs at least one, as in [{"scenario": "mixed"}])");
  CompareRequest request{.options = read_compare_options(fields), .limits = service.limits.run};
  for (Fields& workload : fields.tables("workloads", {"scenario", "trace"}))
    request.workloads.push_back(read_workload(workload, service.catalog, service.traces));
  for (const std::string& name : fields.get<Fields::Names>("runtimes"))
    request.runtimes.push_back(runtimes.find(name));
  if (request.runtimes.empty()) request.runtimes.push_back(runtimes.default_runtime());
  std::ignore = make_plan(request);
  return make_comparison_job(std::move(request), service.metrics);
}

}  // namespace impel
