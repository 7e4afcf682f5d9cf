#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "workloads/input/json.h"
#include "workloads/process/child.h"
#include "workloads/process/watchdog.h"
#include "workloads/run/supervisor.h"

namespace impel {

// A running impel-worker, connected as worker_protocol.h describes and held to the request's limits. It is
// killed when this is destroyed.
class WorkerProcess {
 public:
  // Throws std::system_error if the process cannot be started.
  WorkerProcess(const RunRequest& request, std::stop_token stop);

  // Waits for the next answer of this kind. Gives nothing if the worker ends first, and finish() then says
  // how. Throws InputError if the worker refuses the request.
  [[nodiscard]] std::optional<Json> await(std::string_view kind);
  void tell(const Json& message) const;
  // Waits for the worker's end.
  [[nodiscard]] RunOutcome finish(const SampleHandler& on_sample = {});

 private:
  using Clock = std::chrono::steady_clock;

  // Nothing if the worker has been silent for a moment, or has ended.
  std::optional<std::string> read_line();
  std::optional<Json> hear(const std::string& line, std::string_view kind);
  void enforce_limits();
  [[nodiscard]] RunOutcome conclude(int status);

  const Limits limits_;
  const std::stop_token stop_;
  Watchdog watchdog_;
  Clock::time_point next_check_;
  Descriptor input_, answers_;
  Descriptor their_input_;  // kept open, so that writing to a worker that has crashed raises no SIGPIPE
  std::optional<Child> child_;
  std::string suspect_;  // ends the reason for a crash or a hang
  std::string unread_;
  std::optional<Clock::time_point> asked_to_stop_;
  std::optional<Result> result_;
  std::optional<RunOutcome> outcome_;
};

}  // namespace impel
