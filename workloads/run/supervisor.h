// Runs a request in a process of its own, so that a runtime's crash or hang can be reported as a result.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "workloads/model/result.h"
#include "workloads/model/run_request.h"

namespace impel {

struct RunOutcome {
  enum class State { passed, failed, crashed, hung, cancelled };

  State state = State::crashed;
  std::string reason;  // a sentence, unless the run passed
  int signal = 0;      // that ended a crashed worker, if one did
  // Always there when the run passed or failed. A cancelled run has one, of what it had done, if it had
  // started.
  std::optional<Result> result;
};

using SampleHandler = std::function<void(const Sample&)>;

// Starts a worker, which takes a few milliseconds. Throws InputError if the library is not a runtime, or does
// not take these options.
[[nodiscard]] RuntimeDescription describe_runtime(const Runtime& runtime, const RuntimeOptions& options = {});

// Checks `request` against its limits, its workload and its runtime, which a worker is asked about. Returns
// it with every default filled in and every choice spelled as the result will spell it; `duration` stays
// empty for a run of a fixed length. Completing twice changes nothing. Throws InputError.
[[nodiscard]] RunRequest completed(RunRequest request);
// The part of completed() that needs no worker: everything but the runtime's options.
[[nodiscard]] RunRequest with_workload_defaults(RunRequest request);

// Blocks until the worker has ended. `on_sample`, which may be empty, is called on this thread ten times a
// second, and once more with the last part of the run. Any number of threads may call this at once. The
// worker dies with the calling thread and inherits no descriptor but standard error.
// Throws InputError for a request that completed() would refuse.
[[nodiscard]] RunOutcome run_in_worker(const RunRequest& request, const SampleHandler& on_sample = {},
                                       std::stop_token stop = {});

}  // namespace impel
