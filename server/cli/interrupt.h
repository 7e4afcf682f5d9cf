#pragma once

#include <stop_token>

namespace impel {

// From the first call on, SIGINT or SIGTERM asks this token to stop, so that a command can end its work in
// good order. A second signal of the same kind ends the program at once.
[[nodiscard]] std::stop_token stop_on_interrupt();

}  // namespace impel
