// Turns what a client asks for into a job. A client names only what the catalog or the trace store holds,
// never a file or a library. Everything here throws InputError.
#pragma once

#include <memory>

#include "server/service/service.h"
#include "workloads/input/document.h"

namespace impel {

[[nodiscard]] std::unique_ptr<QueueJob> read_run_order(const Document& body, Service& service);
[[nodiscard]] std::unique_ptr<QueueJob> read_comparison_order(const Document& body, Service& service);
[[nodiscard]] std::unique_ptr<QueueJob> read_ramp_order(const Document& body, Service& service);

// The first step of read_run_order(), which starts no worker.
[[nodiscard]] RunRequest read_run_body(const Document& body, const Catalog& catalog, TraceStore& traces);

}  // namespace impel
