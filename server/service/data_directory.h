#pragma once

#include <filesystem>
#include <string>

#include "workloads/base/descriptor.h"

namespace impel {

// The folder that a server keeps its runs and traces in, locked against a second server.
class DataDirectory {
 public:
  // These throw InputError.
  explicit DataDirectory(std::filesystem::path path);
  // In the user's state folder. Servers on port 0 have no address to tell them apart, so each takes the first
  // of that host's folders that no other is using.
  [[nodiscard]] static DataDirectory of_address(const std::string& host, unsigned port);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path runs() const { return path_ / "runs"; }
  [[nodiscard]] std::filesystem::path traces() const { return path_ / "traces"; }

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace impel
