// Quantities as people read them, to three figures, and as they type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace impel {

[[nodiscard]] std::string format_time(double seconds);  // 4.31 ns
[[nodiscard]] std::string format_count(double count);   // 231 M
[[nodiscard]] std::string format_bytes(double bytes);   // 1.50 MiB

// Reads "4096", "64MiB" or "1.5 GB". Throws InputError.
[[nodiscard]] std::uint64_t parse_bytes(std::string_view text);

}  // namespace impel
