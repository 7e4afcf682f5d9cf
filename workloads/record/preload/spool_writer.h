#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace impel {

// Appends words to one process's spool file, which is made on first use. Not thread-safe.
// It keeps no descriptor open, since programs close and reuse descriptors that they did not open.
class SpoolWriter {
 public:
  explicit SpoolWriter(std::string folder) : folder_{std::move(folder)} {}

  // The first word is stored last, so a reader sees a whole record or none of it.
  void append(std::span<const std::uint32_t> record);

 private:
  bool grow(std::size_t words);

  std::string folder_;
  std::string path_;
  std::span<std::uint32_t> mapped_;
  std::size_t used_ = 0;
  bool failed_ = false;
};

}  // namespace impel
