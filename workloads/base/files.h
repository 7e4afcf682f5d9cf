// Whole-file reading and writing. Each function throws std::system_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace impel {

// The ending of the file that replace_file() fills first, and that a killed process may leave behind.
inline constexpr std::string_view kPartialSuffix = ".partial";

// After a crash or a failure, `path` holds either its old contents or all of the new. It keeps its mode, its
// owner and its other names. If a new file cannot keep those, or the folder is not writable, the file is
// overwritten in place. A full disk then still leaves the old contents, but a crash may not.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

[[nodiscard]] std::string read_whole_file(const std::filesystem::path& path);
// The same for a file that a user named. It throws InputError.
[[nodiscard]] std::string read_input(const std::filesystem::path& path);

// Whether every user may pass through each folder on the way to `path`, and has these `others` rights to it.
[[nodiscard]] bool is_open_to_all(const std::filesystem::path& path, std::filesystem::perms rights);

}  // namespace impel
