#pragma once

#include <filesystem>

namespace impel {

// Where this program is installed or built: the folder that holds bin/, lib/ and libexec/.
[[nodiscard]] inline std::filesystem::path installation_prefix() {
  namespace fs = std::filesystem;
  // The program is in bin/, but tests and benchmarks lie deeper in the build tree.
  static const fs::path prefix = [] {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
      std::error_code unreadable;
      if (fs::exists(above / "libexec/impel/impel-worker", unreadable)) return above;
    }
    return folder.parent_path();
  }();
  return prefix;
}

}  // namespace impel
