#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/record/spool_folder.h"
#include "workloads/trace/trace.h"

namespace impel {

struct Recording {
  std::optional<Trace> trace;   // none if no send was recorded
  std::size_t processes = 0;    // that have sends in the trace
  std::uint64_t forwarded = 0;  // sends that no class implements, which a trace leaves out
  bool reached_limit = false;
  // What is or may be missing from the trace. Each completes the words "could not record".
  std::vector<std::string> gaps;
  bool spool_failed = false;  // whether a spool file that could not be made or read is among the causes
};

// Hears how many sends have been read, after every ten million.
using ReadingProgress = std::function<void(std::uint64_t)>;

// Ends the recording, and joins its spool files into one trace, a process after another, up to `max_sends`.
[[nodiscard]] Recording read_spools(const SpoolFolder& folder, std::uint64_t max_sends,
                                    std::string_view description, const ReadingProgress& progress);

}  // namespace impel
