// What the kernel says in /proc and /sys.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace impel {

// The rest of the first line that starts with `name`, after any colon and spaces.
[[nodiscard]] std::optional<std::string> field_of(const std::string& file, std::string_view name);

// 0 for a process that has ended.
[[nodiscard]] std::uint64_t resident_bytes(pid_t process);
[[nodiscard]] std::uint64_t peak_resident_bytes(pid_t process);

}  // namespace impel
