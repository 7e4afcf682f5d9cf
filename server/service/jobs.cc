#include "server/service/jobs.h"
#include <fmt/format.h>
#include <map>
#include <mutex>
#include "server/base/text.h"
#include "server/report/ramp_report.h"
#include "server/report/report.h"
#include "server/service/timeline.h"
#include "workloads/base/input_error.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

RunState state_of(RunOutcome::State state) {
  if (state == RunOutcome::State::passed) return RunState::passed;
  if (state == RunOutcome::State::failed) return RunState::failed;
  return state == RunOutcome::State::cancelled ? RunState::cancelled : RunState::crashed;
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
    Json json{{"scenario", request_.workload.name}, {"runtime", request_.runtime.name}};
    write_members(json, request_.options);
    if (request_.threads) json["threads"] = request_.threads;
    if (request_.duration) json["duration"] = request_.duration;
    if (request_.passes) json["passes"] = request_.passes;
    if (request_.seed) json["seed"] = request_.seed;
    return json;
  }

  Ending execute(EventFeed& feed, std::stop_token stop) override {
    const auto on_sample = [&](const Sample& sample) {
      metrics_.add(sample);
      feed.publish({"sample", json_text(sample)});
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

std::string first_failure(const Comparison& comparison) {
  for (const Row& row : comparison.rows) {
    if (!row.failures.empty()) return fmt::format("{}, {}: {}", row.workload, row.side, row.failures.front());
  }
  return {};
}

// The keys of a comparison's document that a page needs to draw it. The rest grow with every block.
Json figures_so_far(const Comparison& comparison) {
  Json rows = Json::array();
  for (const Row& row : comparison.rows) {
    Json figures{{"workload", row.workload},
                 {"side", row.side},
                 {"did_other_work", row.did_other_work},
                 {"added_seconds", row.added_seconds},
                 {"measurements", Json::array()}};
    if (row.counts) write_members(figures, *row.counts);
    for (const Measurement& measurement : row.measurements) {
      figures["measurements"].push_back(
          {{"metric", measurement.metric}, {"ns", measurement.ns}, {"judgement", measurement.judgement}});
    }
    rows.push_back(std::move(figures));
  }
  return {{"blocks", comparison.blocks},
          {"margin", comparison.margin},
          {"answer", comparison.answer},
          {"rows", std::move(rows)}};
}

// Adds `run` to the figures that the gauges of the last run are made from.
void pool_run(Result& pooled, const Result& run) {
  const double measured_sends =
      pooled.sends_per_second * pooled.duration_seconds + run.sends_per_second * run.duration_seconds;
  pooled.duration_seconds += run.duration_seconds;
  if (pooled.duration_seconds > 0) pooled.sends_per_second = measured_sends / pooled.duration_seconds;
  pooled.counts += run.counts;
  pooled.timings += run.timings;
  if (pooled.cache && run.cache) *pooled.cache += *run.cache;
  if (pooled.passed()) pooled.failures = run.failures;
}

// The runs of a comparison or a ramp are too short to sample, so each is added to the metrics when it has
// ended.
void add_whole_run(RunMetrics& metrics, const RunRequest& run, const Result& result) {
  metrics.begin_run(run);
  metrics.add({.counts = result.counts,
               .cache = result.cache,
               .timings = result.timings,
               .timer_floor_ns = result.machine.timer_floor_ns});
}

class ComparisonJob final : public QueueJob {
 public:
  ComparisonJob(CompareRequest request, RunMetrics& metrics)
      : request_(std::move(request)), metrics_(metrics) {}

  const char* kind() const override { return "comparison"; }

  nlohmann::json describe() const override {
    nlohmann::json json{{"options", request_.options}};
    for (const Workload& workload : request_.workloads) json["workloads"].push_back(workload.name);
    for (const Runtime& runtime : request_.runtimes) json["runtimes"].push_back(runtime.name);
    return json;
  }

  Ending execute(EventFeed& feed, std::stop_token stop) override {
    const CompareObserver observer{
        [&](const CompareProgress& progress) { publish(feed, progress); },
        [this](const RunRequest& run, const Result& result) { count(run, result); }};
    std::optional<Comparison> judged = compare(request_, observer, stop);
    if (!judged) return {RunState::cancelled, "the comparison was cancelled"};
    const Report report = report_on(std::move(*judged));
    const Comparison& comparison = report.comparison;
    metrics_.set_comparison(comparison, /*finished=*/true);
    return {.state = comparison.passed() ? RunState::passed : RunState::failed,
            .reason = report.worst_outcome() == Outcome::unanswered ? comparison.conclusion
                                                                    : first_failure(comparison),
            .result = comparison,
            .answer = comparison.answer};
  }

 private:
  void publish(EventFeed& feed, const CompareProgress& progress) {
    Json event = progress;
    if (progress.so_far) {
      const Comparison so_far = report_on(*progress.so_far).comparison;
      metrics_.set_comparison(so_far, /*finished=*/false);
      event["so_far"] = figures_so_far(so_far);
    }
    feed.publish({"progress", json_text(event)});
  }

  // One run is too short to rank sides by, so the gauges of the last run pool all of a side's timed runs.
  void count(const RunRequest& run, const Result& result) {
    add_whole_run(metrics_, run, result);
    if (result.counts_only) return metrics_.end_run(std::nullopt);
    const auto [pooled, is_first] = pooled_.try_emplace(labels_of(run), result);
    if (!is_first) pool_run(pooled->second, result);
    metrics_.end_run(pooled->second);
  }

  const CompareRequest request_;
  RunMetrics& metrics_;
  std::map<Labels, Result> pooled_;
};

class RampJob final : public QueueJob {
 public:
  RampJob(RampRequest request, RunMetrics& metrics) : request_(std::move(request)), metrics_(metrics) {}

  const char* kind() const override { return "ramp"; }

  nlohmann::json describe() const override {
    nlohmann::json json{{"scenario", request_.workload.name}, {"options", request_.options}};
    for (const Runtime& runtime : request_.runtimes) json["runtimes"].push_back(runtime.name);
    return json;
  }

  Ending execute(EventFeed& feed, std::stop_token stop) override {
    Ramp ramp;
    const auto on_step = [&](const Ramp& so_far) {
      ramp = in_words(so_far);
      metrics_.set_ramp(ramp, /*is_running=*/true);
      feed.publish({"step", json_text(ramp)});
    };
    const auto on_run = [this](const RunRequest& run, const Result& result) {
      add_whole_run(metrics_, run, result);
      metrics_.end_run(std::nullopt);
    };
    Ending ending{RunState::cancelled, "the ramp was cancelled"};
    try {
      ramp = in_words(run_ramp(request_, {on_step, on_run}, stop));
    } catch (const InputError& error) {  // no side can do the role
      metrics_.set_ramp(ramp, /*is_running=*/false);
      return {RunState::failed, error.what()};
    } catch (const std::exception& error) {
      ending = {RunState::crashed, error.what()};
    }
    if (!ramp.last_offered) return ending;
    metrics_.set_ramp(ramp, /*is_running=*/false);
    if (ramp.finished)
      ending = ramp.passed() ? Ending{RunState::passed} : Ending{RunState::failed, ramp.conclusion};
    ending.result = ramp;
    ending.answer = std::vector{answer_of(ramp)};
    return ending;
  }

 private:
  const RampRequest request_;
  RunMetrics& metrics_;
};

}  // namespace

std::unique_ptr<QueueJob> make_ramp_job(RampRequest request, RunMetrics& metrics) {
  return std::make_unique<RampJob>(std::move(request), metrics);
}

std::unique_ptr<QueueJob> make_run_job(RunRequest request, RunMetrics& metrics) {
  return std::make_unique<RunJob>(std::move(request), metrics);
}

std::unique_ptr<QueueJob> make_comparison_job(CompareRequest request, RunMetrics& metrics) {
  return std::make_unique<ComparisonJob>(std::move(request), metrics);
}

}  // namespace impel
