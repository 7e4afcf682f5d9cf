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
  const auto settings = fields.get<Fields::Names>("set");
  if (fields.has("trace")) return with_settings(traces.find(fields.get<std::string>("trace")), settings);
  const Json& scenario = *fields.take("scenario");
  fields.expect(scenario.is_object() || scenario.is_string(), "scenario", "a name or an object", scenario);
  return with_settings(
      scenario.is_object() ? workload_from_json(scenario) : catalog.workload(scenario.get<std::string>()),
      settings);
}

void check_length(const Fields& fields, const char* key, std::size_t most) {
  if (fields.length(key) > most) fields.refuse(key, fmt::format("it takes a list of at most {}", most));
}

std::vector<Runtime> read_runtimes(Fields& fields, const RuntimeRegistry& registry) {
  check_length(fields, "runtimes", registry.list().size());
  std::vector<Runtime> runtimes;
  for (const std::string& name : fields.get<Fields::Names>("runtimes"))
    runtimes.push_back(registry.find(name));
  if (runtimes.empty()) runtimes.push_back(registry.default_runtime());
  return runtimes;
}

}  // namespace

RunRequest read_run_body(const Document& body, const Catalog& catalog, TraceStore& traces) {
  Fields::Names keys{"scenario", "trace", "set", "runtime", "threads", "duration", "passes", "seed"};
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
  check_length(fields, "workloads", kMostComparedWorkloads);
  if (!fields.has("workloads") || fields.length("workloads") == 0U)
    throw InputError(R"("workloads" needs at least one, as in [{"scenario": "mixed"}])");
  CompareRequest request{.runtimes = read_runtimes(fields, service.catalog.runtimes()),
                         .options = read_compare_options(fields),
                         .limits = service.limits.run};
  for (Fields& workload : fields.tables("workloads", {"scenario", "trace", "set"}))
    request.workloads.push_back(read_workload(workload, service.catalog, service.traces));
  std::ignore = make_plan(request);
  return make_comparison_job(std::move(request), service.metrics);
}

std::unique_ptr<QueueJob> read_ramp_order(const Document& body, Service& service) {
  Fields fields{body, {"scenario", "trace", "set", "runtimes", "options"}};
  RampRequest request{read_workload(fields, service.catalog, service.traces),
                      read_runtimes(fields, service.catalog.runtimes()), read_ramp_options(fields),
                      service.limits.run};
  check_ramp_settings(request.options, fields.get<Fields::Names>("set"));
  std::ignore = plan_ramp(request);
  return make_ramp_job(std::move(request), service.metrics);
}

}  // namespace impel
