// The keys of a run's request. Nothing here starts a worker, and everything throws InputError.
#pragma once

#include "server/http/json_body.h"
#include "server/service/catalog.h"
#include "server/service/trace_store.h"
#include "workloads/run/run_request.h"

namespace impel {

// From "scenario" or "trace".
[[nodiscard]] Workload read_workload(const BodyFields& fields, const Catalog& catalog, TraceStore& traces);

[[nodiscard]] RunRequest read_run_body(const nlohmann::json& body, const Catalog& catalog,
                                       TraceStore& traces);

}  // namespace impel
