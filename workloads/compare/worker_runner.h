#pragma once

#include <functional>
#include <mutex>
#include <stop_token>

#include "workloads/compare/plan.h"
#include "workloads/compare/runner.h"

namespace impel {

// Runs scenarios and traces, each time in a fresh worker process.
class WorkerRunner final : public Runner {
 public:
  // Called after each run, one call at a time, but not always on one thread. It may be empty.
  using RunHandler = std::function<void(const RunRequest&, const Result&)>;

  WorkerRunner(const CompareRequest& request, const ComparisonPlan& plan, RunHandler on_run,
               std::stop_token stop)
      : request_{request}, plan_{plan}, on_run_{std::move(on_run)}, stop_{std::move(stop)} {}

  std::vector<TimedRun> time_block(const std::vector<std::size_t>& rows) override;
  Result count(std::size_t row) override;
  Result scale(std::size_t row, unsigned threads) override;

 private:
  [[nodiscard]] RunRequest request_for(std::size_t row) const;
  Result run(std::size_t row, const RunRequest& request);

  const CompareRequest& request_;
  const ComparisonPlan& plan_;
  const RunHandler on_run_;
  const std::stop_token stop_;
  std::mutex calling_handler_;
};

// The figures of a timed run.
[[nodiscard]] MetricValues values_of(const Result& result);

}  // namespace impel
