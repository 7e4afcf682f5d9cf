// Turns what a client asks for into a job. A client names only what the catalog or the trace store holds,
// never a file or a library. Everything here throws InputError.
#pragma once

#include <memory>
#include "server/http/json_body.h"
#include "server/service/service.h"

namespace impel {

[[nodiscard]] std::unique_ptr<QueueJob> read_run_order(const nlohmann::json& body, Service& service);
[[nodiscard]] std::unique_ptr<QueueJob> read_comparison_order(const nlohmann::json& body, Service& service);

// The first step of read_run_order(), which starts no worker.
[[nodiscard]] RunRequest read_run_body(const nlohmann::json& body, const Catalog& catalog,
                                       TraceStore& traces);

}  // namespace impel
