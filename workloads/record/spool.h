// How a recorded process hands its sends to `impel record`: a file of 32-bit words in a shared folder. The
// process maps the file, so all that it wrote is there even if it crashes, calls _exit or replaces itself.
//
// A word is one of:
//   kEnd         nothing more was written
//   kFailed      nothing more could be written
//   kForwarded   a send that no class implements
//   kDefinition  then a length in words, then that many words of NUL-terminated strings: "+" or "-", the
//                selector, the implementing class, and the receiver's class and its ancestors, root last
//   n            a send of the nth message defined, from 1
#pragma once

#include <cstdint>

namespace impel::spool {

inline constexpr const char* kFolderVariable = "IMPEL_RECORD_FOLDER";
inline constexpr const char* kLimitVariable = "IMPEL_RECORD_LIMIT";  // sends, for each process

inline constexpr std::uint32_t kEnd = 0;
inline constexpr std::uint32_t kFailed = 0xffff'fffd;
inline constexpr std::uint32_t kForwarded = 0xffff'fffe;
inline constexpr std::uint32_t kDefinition = 0xffff'ffff;

}  // namespace impel::spool
