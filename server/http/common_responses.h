// The responses that `impel serve` and a watched program have in common.
#pragma once

#include "server/http/message.h"

namespace impel {

inline constexpr char kPagePolicy[] = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'";

// A file of the live page. Throws Refusal.
[[nodiscard]] Response file_named(std::string_view name, const char* policy = kPagePolicy);

[[nodiscard]] Response metrics_response(std::string exposition);

[[nodiscard]] Response health_response();

}  // namespace impel
