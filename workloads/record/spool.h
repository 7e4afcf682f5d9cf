// How recorded processes hand their sends to `impel record`: through files in a shared folder. A process maps
// its files, so all that it wrote is there even if it crashes, calls _exit or replaces itself.
//
// Each process fills spool files named PROCESS.0, PROCESS.1 and so on. They hold 32-bit words:
//   kEnd         nothing more was written to this file
//   kDefinition  then a length in words, then that many words of NUL-terminated strings: "+" or "-", the
//                selector, the implementing class, and the receiver's class and its ancestors, root last
//   n            a send of the nth message that the process defined, from 1
//
// What is left out of the spool files is counted in one more file, the ledger. Every process maps it as it
// starts and hands the mapping to its children, so the count needs no descriptor, permission or disk space.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace impel::spool {

inline constexpr const char* kFolderVariable = "IMPEL_RECORD_FOLDER";
inline constexpr const char* kLedgerName = "ledger";

inline constexpr std::uint32_t kEnd = 0;
inline constexpr std::uint32_t kDefinition = 0xffff'ffff;

// The programs of one file name.
struct ProgramEntry {
  std::atomic<std::size_t> key;  // made from the name; 0 while the entry is free
  // Raised by whoever starts such a program, and lowered by the program once the recorder is running in it.
  std::atomic<std::int32_t> unrecorded;
  std::atomic<bool> on_other_runtime;  // it ran on libobjc2 itself, whose sends cannot be seen
  std::array<char, 51> name;           // cut to fit, and NUL-terminated
};

// Starts as zeroes. It takes no lock and allocates nothing, since it is used between fork and exec.
struct Ledger {
  std::atomic<std::uint64_t> limit;        // sends, for each process; 0 once the recording has ended
  std::atomic<std::uint64_t> files;        // spool files made
  std::atomic<std::uint64_t> forwarded;    // sends that no class implements
  std::atomic<std::uint64_t> unwritten;    // sends for which no spool file could be made
  std::atomic<int> unwritten_error;        // the latest reason, as an errno
  std::atomic<std::uint64_t> in_handlers;  // sends by signal handlers that had interrupted the recorder
  std::array<ProgramEntry, 1024> programs;
  ProgramEntry other_programs;  // has no name, and stands for all that `programs` had no room for

  ProgramEntry& program(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const std::size_t key = std::hash<std::string_view>{}(name) | 1;
    for (ProgramEntry& entry : programs) {
      std::size_t found = 0;
      if (entry.key.compare_exchange_strong(found, key)) name.copy(entry.name.data(), entry.name.size() - 1);
      if (found == 0 || found == key) return entry;
    }
    return other_programs;
  }
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free,
              "a lock would not be shared between processes");

}  // namespace impel::spool
