#pragma once

#include <stop_token>

namespace impel {

// From the first call on, SIGINT, SIGTERM or SIGHUP asks this token to stop, so that a command can end its
// work in good order. A second SIGINT or SIGTERM ends the program at once.
[[nodiscard]] std::stop_token stop_on_interrupt();

}  // namespace impel
