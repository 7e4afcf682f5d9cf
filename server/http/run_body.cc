#include "server/http/run_body.h"

#include "workloads/input/input_error.h"

namespace impel {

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

}  // namespace impel
