// Turns what a client asks for into a job. A client names only what the catalog or the trace store holds,
// never a file or a library. Everything here throws InputError.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "server/service/service.h"

namespace impel {

[[nodiscard]] std::unique_ptr<QueueJob> read_run_order(const nlohmann::json& body, Service& service);
[[nodiscard]] std::unique_ptr<QueueJob> read_comparison_order(const nlohmann::json& body, Service& service);

}  // namespace impel
