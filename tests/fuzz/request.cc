#include "server/http/orders.h"
#include "tests/fuzz/fuzz.h"
#include "workloads/base/temporary_folder.h"

void impel::fuzz(std::string_view input) {
  static const Catalog catalog;
  static const TemporaryFolder folder;
  static TraceStore traces{folder.path(), 0};

  const Workload workload = read_run_body(parse_json(input, "", 16), catalog, traces).workload;
  if (workload.kind != Workload::Kind::scenario) return;
  // This is how the worker gets it, so a refusal here would be a run that was accepted and cannot start.
  try {
    require(workload_from_json(nlohmann::json::parse(*workload.content)).digest == workload.digest,
            "a scenario reads back as the same work");
  } catch (const std::exception& error) {
    require(false, error.what());
  }
}
