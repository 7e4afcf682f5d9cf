#pragma once

#include <string>
#include <string_view>

namespace impel {

// Writes one line to standard error, whatever control characters are in `message`.
void log_line(std::string_view message);

}  // namespace impel
