// Runs a program with libimpel-record.so preloaded, and collects what it and its children sent.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "workloads/record/spool_reader.h"

namespace impel {

struct RecordRequest {
  std::vector<std::string> command;
  std::string description;
  std::uint64_t max_sends = 0;
  // Holds the preload library, and the names under which Impel stands in for libobjc2, but not for GCC's.
  std::filesystem::path library_folder;
  bool output_to_stderr = false;
  ReadingProgress progress;
};

struct RecordOutcome {
  int exit_code = 0;  // as a shell gives it: 128 plus the signal, if one ended the program
  Recording recording;
};

// The program shares this process's input, output and terminal, and gets the signals that would end this
// process. Those that come after it has ended go to the caller's handlers. Throws InputError if it cannot be
// started.
[[nodiscard]] RecordOutcome record_program(const RecordRequest& request);

}  // namespace impel
