#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace impel {

using Duration = std::chrono::nanoseconds;

// Reads "250ms", "1.5 seconds" or "1h30m". The units are ns, us, ms, s, m, h and d, or their names; only "0"
// needs none. Throws InputError.
[[nodiscard]] Duration parse_duration(std::string_view text);

// In the largest unit that loses nothing, so that parse_duration() reads it back: "90s", "2h".
[[nodiscard]] std::string format_duration(Duration duration);

[[nodiscard]] constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

}  // namespace impel
