// libimpel-audit.so, through which the dynamic linker tells what a program and its children load.
#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstddef>

namespace impel::audit {

inline constexpr char kLibrary[] = "libexec/impel/libimpel-audit.so";
// Names a shared file that holds a Log.
inline constexpr char kLogVariable[] = "IMPEL_LIBRARY_LOG";

// A set of paths, open-addressed by their hashes. Only the pages that are written take memory.
struct Log {
  static constexpr std::size_t kRoom = 4096;

  std::array<std::atomic<std::size_t>, kRoom> hashes;  // 0 for a place that is free
  std::array<std::array<char, PATH_MAX>, kRoom> paths;
};

}  // namespace impel::audit
