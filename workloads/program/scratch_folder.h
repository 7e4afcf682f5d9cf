#pragma once

#include <filesystem>

namespace impel {

// A new, empty, temporary folder, which is removed with all that it holds. Its path needs no quotes in a
// shell and can stand in a list such as LD_LIBRARY_PATH: if TMPDIR's could not, it is made in /tmp.
class ScratchFolder {
 public:
  ScratchFolder();  // throws InputError
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace impel
