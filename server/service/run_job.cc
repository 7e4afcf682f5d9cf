#include "server/service/run_job.h"

#include <mutex>

#include "server/http/message.h"
#include "server/service/timeline.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

RunState state_of(RunOutcome::State state) {
  switch (state) {
    case RunOutcome::State::passed:
      return RunState::passed;
    case RunOutcome::State::failed:
      return RunState::failed;
    case RunOutcome::State::cancelled:
      return RunState::cancelled;
    case RunOutcome::State::crashed:
    case RunOutcome::State::hung:
      break;
  }
  return RunState::crashed;
}

nlohmann::json headline_of(const Result& result) {
  nlohmann::json headline{{"sends", result.counts.sends},
                          {"sends_per_second", result.sends_per_second},
                          {"violations", result.counts.violations}};
  if (const Histogram& cost = result.timings[Instrument::cost]; !cost.empty()) {
    headline["cost_p50_ns"] = cost.quantile(0.5) * 1e9;
  }
  if (const Histogram& latency = result.timings[Instrument::latency]; !latency.empty()) {
    headline["latency_p50_ns"] = latency.quantile(0.5) * 1e9;
    headline["latency_p99_ns"] = latency.quantile(0.99) * 1e9;
  }
  if (result.cache) {
    headline["cache_misses"] = result.cache->misses;
    headline["cache_bytes"] = result.cache->bytes;
  }
  return headline;
}

class RunJob final : public QueueJob {
 public:
  RunJob(RunRequest request, RunMetrics& metrics) : request_(std::move(request)), metrics_(metrics) {}

  const char* kind() const override { return "run"; }

  nlohmann::json describe() const override {
    nlohmann::json json{{"scenario", request_.workload.name},
                        {"runtime", request_.runtime.name},
                        {"policy", request_.policy},
                        {"invalidation", request_.invalidation},
                        {"associations", request_.associations},
                        {"rcu", request_.rcu}};
    if (request_.threads) json["threads"] = *request_.threads;
    if (request_.duration) json["duration"] = format_duration(*request_.duration);
    if (request_.passes) json["passes"] = *request_.passes;
    if (request_.seed) json["seed"] = *request_.seed;
    return json;
  }

  Ending execute(EventFeed& feed, std::stop_token stop) override {
    const auto on_sample = [&](const Sample& sample) {
      metrics_.add(sample);
      feed.publish("sample", json_text(sample));
      std::scoped_lock lock{mutex_};
      timeline_.add(sample);
    };
    RunOutcome outcome;
    metrics_.begin_run(request_);
    try {
      outcome = run_in_worker(request_, on_sample, stop);
    } catch (const std::exception& error) {
      outcome.reason = error.what();
    }
    metrics_.end_run(outcome.state == RunOutcome::State::cancelled ? std::nullopt : outcome.result);
    if (!outcome.result) return {state_of(outcome.state), outcome.reason};
    return {state_of(outcome.state), outcome.reason, *outcome.result, headline_of(*outcome.result)};
  }

  std::string timeline() const override {
    std::scoped_lock lock{mutex_};
    return timeline_.samples().empty() ? "" : json_text(timeline_) + "\n";
  }

 private:
  const RunRequest request_;
  RunMetrics& metrics_;
  mutable std::mutex mutex_;
  Timeline timeline_;
};

}  // namespace

std::unique_ptr<QueueJob> make_run_job(RunRequest request, RunMetrics& metrics) {
  return std::make_unique<RunJob>(std::move(request), metrics);
}

}  // namespace impel
