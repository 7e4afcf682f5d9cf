// Quantities as people read them, to three figures, and as they type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include "workloads/base/input_error.h"
#include "workloads/input/duration.h"

namespace impel {

[[nodiscard]] std::string format_time(double seconds);  // 4.31 ns
[[nodiscard]] std::string format_count(double count);   // 231 M
[[nodiscard]] std::string format_bytes(double bytes);   // 1.50 MiB
// In one unit whatever the size, and with no figure dropped, so that close values can be told apart.
[[nodiscard]] std::string format_milliseconds(double seconds);  // 4.31 ms, 1,620 ms
[[nodiscard]] std::string format_kilobytes(double bytes);       // 14,320 kB

// These throw InputError.
[[nodiscard]] std::uint64_t parse_whole(std::string_view text);
[[nodiscard]] std::uint64_t parse_positive(std::string_view text);
[[nodiscard]] Duration parse_positive_duration(std::string_view text);
[[nodiscard]] std::uint64_t parse_bytes(std::string_view text);  // "4096", "64MiB" or "1.5 GB"
[[nodiscard]] double parse_fraction(std::string_view text);      // "5%" or "0.05"
[[nodiscard]] double parse_rate(std::string_view text);          // "5000", "20k" or "1.5 M/s"

// Calls `parse(text)`, and adds the name of the flag or key to the message of any error.
auto parse_named(const std::string& name, const std::string& text, const auto& parse) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError(name + ": " + error.what());
  }
}

}  // namespace impel
