// The kinds of work that the queue runs.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <stop_token>
#include <string>
#include "server/service/event_feed.h"
#include "server/service/metrics.h"
#include "server/service/run_store.h"
#include "workloads/compare/compare.h"
#include "workloads/ramp/run_ramp.h"

namespace impel {

struct Ending {
  RunState state = RunState::crashed;
  std::string reason;
  nlohmann::json result;
  nlohmann::json headline;
  nlohmann::json answer;
};

// One entry of the queue, checked and ready to run.
class QueueJob {
 public:
  virtual ~QueueJob() = default;

  [[nodiscard]] virtual const char* kind() const = 0;
  [[nodiscard]] virtual nlohmann::json describe() const = 0;
  // Publishes every event but the last.
  [[nodiscard]] virtual Ending execute(EventFeed& feed, std::stop_token stop) = 0;
  // The samples so far as a document, or nothing. May be called while execute() runs.
  [[nodiscard]] virtual std::string timeline() const { return {}; }
};

// `request` has been completed.
[[nodiscard]] std::unique_ptr<QueueJob> make_run_job(RunRequest request, RunMetrics& metrics);

// A whole comparison as one entry of the queue, so that no other run gets between its blocks.
[[nodiscard]] std::unique_ptr<QueueJob> make_comparison_job(CompareRequest request, RunMetrics& metrics);

// Likewise a whole ramp. If it is cancelled, its result has the steps so far.
[[nodiscard]] std::unique_ptr<QueueJob> make_ramp_job(RampRequest request, RunMetrics& metrics);

}  // namespace impel
