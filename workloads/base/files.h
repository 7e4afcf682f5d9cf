// Whole-file reading and writing. Each function throws std::system_error.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace impel {

// The ending of the file that replace_file() fills first, and that a killed process may leave behind.
inline constexpr std::string_view kPartialSuffix = ".partial";

// After a crash or a failure, `path` holds either its old contents or all of the new.
void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0666);

void write_all(int descriptor, std::string_view bytes);

[[nodiscard]] std::string read_whole_file(const std::filesystem::path& path);
// The same for a file that a user named. It throws InputError.
[[nodiscard]] std::string read_input(const std::filesystem::path& path);

// An open file, which child processes do not inherit.
class OpenFile {
 public:
  OpenFile(const std::filesystem::path& path, int flags, mode_t mode = 0666);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace impel
