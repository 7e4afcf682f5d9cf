#include "server/service/comparison_job.h"

#include <fmt/format.h>

#include "server/http/message.h"

namespace impel {
namespace {

std::string first_failure(const Comparison& comparison) {
  for (const Row& row : comparison.rows) {
    if (!row.failures.empty()) return fmt::format("{}, {}: {}", row.workload, row.side, row.failures.front());
  }
  return {};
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
        [&](const CompareProgress& progress) { feed.publish("progress", json_text(progress)); },
        [this](const RunRequest& run, const Result& result) { count(run, result); }};
    const std::optional<Comparison> comparison = compare(request_, observer, stop);
    if (!comparison) return {RunState::cancelled, "the comparison was cancelled"};
    return {comparison->passed() ? RunState::passed : RunState::failed, first_failure(*comparison),
            *comparison};
  }

 private:
  // Its runs are too short to be worth sampling: each is counted whole, when it has ended.
  void count(const RunRequest& run, const Result& result) {
    metrics_.begin_run(run);
    metrics_.add({.counts = result.counts,
                  .cache = result.cache,
                  .timings = result.timings,
                  .timer_floor_ns = result.machine.timer_floor_ns});
    metrics_.end_run(result.counts_only ? std::nullopt : std::optional{result});
  }

  const CompareRequest request_;
  RunMetrics& metrics_;
};

}  // namespace

std::unique_ptr<QueueJob> make_comparison_job(CompareRequest request, RunMetrics& metrics) {
  return std::make_unique<ComparisonJob>(std::move(request), metrics);
}

}  // namespace impel
