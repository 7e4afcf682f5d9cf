#pragma once

#include <string>
#include <string_view>

namespace impel {

// Now, as in 2025-03-14T09:26:53.589Z.
[[nodiscard]] std::string timestamp();

// Writes one line to standard error, whatever control characters are in `message`.
void log_line(std::string_view message);

}  // namespace impel
