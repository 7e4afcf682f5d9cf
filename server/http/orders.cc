#include "server/http/orders.h"

#include "server/http/run_body.h"
#include "server/service/comparison_job.h"
#include "server/service/run_job.h"
#include "workloads/input/input_error.h"

namespace impel {
namespace {

constexpr std::size_t kMostComparedWorkloads = 64;

}  // namespace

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
