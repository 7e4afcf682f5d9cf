#pragma once

#include <functional>
#include <mutex>
#include <stop_token>

#include "workloads/compare/plan.h"
#include "workloads/compare/runner.h"
#include "workloads/compare/turn_taking.h"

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
  // What earlier workers have shown of a workload.
  struct WorkloadFacts {
    std::uint64_t most_bytes = 0;  // resident, of any one
    bool sends_freely = false;
    bool jumps_vary = false;

    [[nodiscard]] bool needs_one_body() const { return sends_freely && jumps_vary; }
  };

  std::map<std::size_t, TimedRun> time_groups(const std::vector<std::size_t>& rows, bool one_body);
  // Times the first side with as many of those `waiting` as fit in memory, and takes them off that list.
  std::map<std::size_t, TimedRun> time_group(std::size_t first, std::vector<std::size_t>& waiting,
                                             bool one_body);
  [[nodiscard]] RunRequest request_for(std::size_t row) const;
  [[nodiscard]] RunRequest harness_request(std::size_t row) const;
  Result run_alone(std::size_t row, const RunRequest& request);
  [[noreturn]] void fail(const std::string& side, std::size_t row, const RunOutcome& outcome) const;

  const CompareRequest& request_;
  const ComparisonPlan& plan_;
  const RunHandler on_run_;
  const std::stop_token stop_;
  std::mutex calling_handler_;
  std::mt19937_64 random_{plan_.seed};
  std::map<std::size_t, WorkloadFacts> facts_;  // by the row of its first side
};

// The figures of a timed run.
[[nodiscard]] MetricValues values_of(const Result& result, const TurnTotals& totals);

}  // namespace impel
