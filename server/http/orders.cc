#include "server/http/orders.h"

#include "workloads/input/input_error.h"

namespace impel {
namespace {

constexpr std::size_t kMostComparedWorkloads = 64;

Workload read_workload(const BodyFields& fields, const Catalog& catalog, TraceStore& traces) {
  const nlohmann::json* scenario = fields.find("scenario");
  const std::optional<std::string> trace = fields.text("trace");
  if ((scenario != nullptr) == trace.has_value()) {
    throw InputError(R"(give either "scenario", a name or an object, or "trace", an uploaded trace's id)");
  }
  if (trace) return traces.find(*trace);
  if (scenario->is_object()) return workload_from_json(*scenario);
  if (!scenario->is_string()) fields.reject("scenario", "a name or an object");
  return catalog.workload(scenario->get<std::string>());
}

}  // namespace

RunRequest read_run_body(const nlohmann::json& body, const Catalog& catalog, TraceStore& traces) {
  const BodyFields fields{body,
                          "the request",
                          {"scenario", "trace", "runtime", "policy", "invalidation", "associations", "rcu",
                           "threads", "duration", "passes", "seed"}};
  const RuntimeRegistry& runtimes = catalog.runtimes();
  return {.workload = read_workload(fields, catalog, traces),
          .runtime = runtimes.find(fields.text("runtime").value_or(runtimes.default_runtime().name)),
          .policy = fields.text("policy").value_or(""),
          .invalidation = fields.text("invalidation").value_or(""),
          .associations = fields.text("associations").value_or(""),
          .rcu = fields.text("rcu").value_or(""),
          .threads = fields.whole<unsigned>("threads"),
          .duration = fields.duration("duration"),
          .passes = fields.whole<std::uint64_t>("passes"),
          .seed = fields.whole<std::uint64_t>("seed")};
}

std::unique_ptr<QueueJob> read_run_order(const nlohmann::json& body, Service& service) {
  RunRequest request = read_run_body(body, service.catalog, service.traces);
  request.limits = service.limits.run;
  return make_run_job(completed(std::move(request)), service.metrics);
}

std::unique_ptr<QueueJob> read_comparison_order(const nlohmann::json& body, Service& service) {
  const BodyFields fields{body, "the request", {"workloads", "runtimes", "options"}};
  CompareRequest request{.limits = service.limits.run};
  for (const nlohmann::json& workload : fields.list("workloads", kMostComparedWorkloads)) {
    request.workloads.push_back(read_workload({workload, "each of \"workloads\"", {"scenario", "trace"}},
                                              service.catalog, service.traces));
  }
  if (request.workloads.empty())
    throw InputError(R"("workloads" needs at least one, as in [{"scenario": "mixed"}])");
  const RuntimeRegistry& runtimes = service.catalog.runtimes();
  for (const nlohmann::json& name : fields.list("runtimes", runtimes.list().size())) {
    if (!name.is_string()) fields.reject("runtimes", "a list of names");
    request.runtimes.push_back(runtimes.find(name.get<std::string>()));
  }
  if (request.runtimes.empty()) request.runtimes.push_back(runtimes.default_runtime());
  if (const nlohmann::json* options = fields.find("options")) options->get_to(request.options);
  check_comparison(request);
  return make_comparison_job(std::move(request), service.metrics);
}

}  // namespace impel
