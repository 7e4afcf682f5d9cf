#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "workloads/input/duration.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/workload.h"

namespace impel {

struct Limits {
  std::uint64_t classes = 200'000;
  unsigned threads = 512;  // of all roles together
  Duration duration = std::chrono::hours{24};
  std::uint64_t worker_memory_bytes = std::uint64_t{4} << 30;  // resident; a worker above it is ended
  // A worker hangs when one of its threads has had work to do, and has finished none of it, for this long.
  Duration hang_timeout = std::chrono::seconds{10};
};

// What a runtime without choices has for a policy, an invalidation mode, an association table and an RCU.
inline constexpr char kNoChoice[] = "none";

// One run. What is left empty comes from the workload or the runtime.
struct RunRequest {
  Workload workload;
  Runtime runtime;
  std::string policy;  // with any parameters: "rehash:initial=8"
  std::string invalidation;
  std::string associations;
  std::string rcu;
  std::optional<unsigned> threads;   // the senders; other roles keep their counts
  std::optional<Duration> duration;  // not counting the warm-up
  std::optional<std::uint64_t>
      passes;  // a trace this many times on each thread, from cold; not with `duration`
  std::optional<std::uint64_t> seed;
  // The exact tier: one thread, a fixed length and no timings. A trace makes one pass unless told otherwise.
  bool counts_only = false;
  Limits limits;
};

// Checks `request` against its limits, its workload and its runtime, which a worker is asked about. Returns
// it with every default filled in and every choice spelled as the result will spell it; `duration` stays
// empty for a run of a fixed length. Completing twice changes nothing. Throws InputError.
[[nodiscard]] RunRequest completed(RunRequest request);

}  // namespace impel
