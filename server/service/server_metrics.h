#pragma once

#include <string>

#include "server/service/service.h"

namespace impel {

// The state of the server itself, in Prometheus's text format.
[[nodiscard]] std::string server_metrics(const Service& service);

}  // namespace impel
