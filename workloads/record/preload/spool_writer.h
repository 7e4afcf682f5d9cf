#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace impel {

// Appends words to one process's spool files, which are made as they are needed. Not thread-safe.
// It keeps no descriptor open, since programs close and reuse descriptors that they did not open. It never
// opens a file a second time, since the process may have become another user.
class SpoolWriter {
 public:
  // False if there was no room and no new file could be made. The first word is stored last, so a reader sees
  // a whole record or none of it.
  [[nodiscard]] bool append(std::span<const std::uint32_t> record);

 private:
  bool make_room(std::size_t words);
  int map_next_file(std::size_t words);

  std::string process_;  // the files' path, without their numbers
  std::size_t files_ = 0;
  std::span<std::uint32_t> mapped_;
  std::size_t used_ = 0;
  std::size_t refusals_ = 0;  // since a file was last made
};

}  // namespace impel
