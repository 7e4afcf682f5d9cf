#pragma once

#include <filesystem>

#include "runtime/shared/counts_layout.h"

namespace impel {

// The temporary file that a program's processes count in. It is removed with this object.
// A server may become another user before it forks or starts its workers. So anyone who knows the file's name
// can open it, and it lies in a folder that nobody else can list.
class CountsFile {
 public:
  // Throws InputError if it cannot be made.
  explicit CountsFile(shared::Detail detail);
  CountsFile(const CountsFile&) = delete;
  CountsFile& operator=(const CountsFile&) = delete;
  ~CountsFile() { remove(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const shared::File& content() const { return *content_; }
  [[nodiscard]] bool has_owner(std::size_t seat) const;

 private:
  void make_in(const std::filesystem::path& parent);
  void remove();

  std::filesystem::path folder_;
  std::filesystem::path path_;
  int folder_lock_ = -1;  // tells other impel programs that the folder is in use
  int descriptor_ = -1;
  shared::File* content_ = nullptr;
};

}  // namespace impel
