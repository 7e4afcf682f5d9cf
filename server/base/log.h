#pragma once

#include <string>
#include <string_view>

namespace impel {

// Writes to standard error. A failure is ignored, so that a closed or full stream cannot make us lose a
// result.
void say(std::string_view text);

// Writes one line to standard error, whatever control characters are in `message`.
void log_line(std::string_view message);

}  // namespace impel
