#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "workloads/base/files.h"

namespace impel {

// The folder that a server keeps its runs and traces in, locked against a second server.
class DataDirectory {
 public:
  // Without a path, a temporary folder that goes with this object. Throws InputError.
  explicit DataDirectory(const std::optional<std::string>& path);
  ~DataDirectory();

  [[nodiscard]] std::filesystem::path runs() const { return path_ / "runs"; }
  [[nodiscard]] std::filesystem::path traces() const { return path_ / "traces"; }

 private:
  std::filesystem::path path_;
  bool temporary_;
  std::unique_ptr<OpenFile> lock_;
};

}  // namespace impel
