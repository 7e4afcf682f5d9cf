// From the log of a program's sends to a trace.
#pragma once

#include <functional>

#include "workloads/profile/sends_reader.h"
#include "workloads/trace/trace.h"

namespace impel {

struct Recording {
  std::optional<Trace> trace;   // none if no send was recorded
  std::size_t processes = 0;    // that have sends in the trace
  std::uint64_t forwarded = 0;  // sends that no class implements, which a trace leaves out
  bool reached_limit = false;
};

// Hears how many sends have been read, after every ten million.
using ReadingProgress = std::function<void(std::uint64_t)>;

// The trace has one process after another, in the order in which they began to send. Throws InputError if it
// would be over a trace's limits.
[[nodiscard]] Recording read_log(const SendsReader& sends, std::uint64_t max_sends,
                                 std::string_view description, const ReadingProgress& progress);

}  // namespace impel
