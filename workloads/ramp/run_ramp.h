// Runs a ramp. In each step every side gets a fresh worker, and they take turns as those of a comparison do.
#pragma once

#include <stop_token>

#include "workloads/compare/worker_runner.h"
#include "workloads/ramp/plan.h"

namespace impel {

// Either may be empty.
struct RampObserver {
  std::function<void(const Ramp&)> on_step;
  WorkerRunner::RunHandler on_run;
};

// If it is stopped, it gives the steps so far. Throws InputError, or std::runtime_error when a worker crashes
// or hangs.
[[nodiscard]] Ramp run_ramp(const RampRequest& request, const RampObserver& observer, std::stop_token stop);

}  // namespace impel
