// Runs a program on Impel, and collects what it and its children sent.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/record/log_reader.h"

namespace impel {

struct RecordRequest {
  std::vector<std::string> command;
  std::string description;
  std::uint64_t max_sends = 0;
  bool output_to_stderr = false;
  bool keeps_output = false;  // the trace will be written to this process's standard output
  ReadingProgress progress;
};

struct RecordOutcome {
  int exit_code = 0;  // as a shell gives it: 128 plus the signal, if one ended the program
  Recording recording;
  // What is or may be missing from the trace. Each completes the words "could not record".
  std::vector<std::string> gaps;
  std::string why_unseen;  // a sentence, for a recording without a send
};

// The program shares this process's input, output and terminal, and gets its signals. Those that come after
// it has ended go to the caller's handlers. Throws InputError if it cannot be started.
[[nodiscard]] RecordOutcome record_program(const RecordRequest& request);

}  // namespace impel
