// The text that Apple's runtime writes under NSObjCMessageLoggingEnabled=YES, one send a line:
//   - __NSCFString NSObject retain
#pragma once

#include <string_view>

#include "workloads/trace/trace.h"

namespace impel {

// Whether the first line, or half of the lines, start like a send. A log with some bad lines is thus still
// recognised.
[[nodiscard]] bool is_message_log(std::string_view head);

[[nodiscard]] Trace parse_message_log(std::string_view text, std::string_view source);

}  // namespace impel
