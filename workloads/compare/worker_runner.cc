#include "workloads/compare/worker_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "workloads/compare/metrics.h"
#include "workloads/input/spelling.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

// A thread that loses its core does so inside one batch. On a shared machine those few batches hold most of
// the noise, and sometimes most of the time.
constexpr double kShareOfBatchesKept = 0.95;

double mean_of_the_fastest_ns(const Histogram& histogram) {
  const double kept = kShareOfBatchesKept * static_cast<double>(histogram.count());
  double left = kept;
  double picoseconds = 0;
  for (const auto& [bucket, count] : histogram.buckets()) {
    const double taken = std::min(left, static_cast<double>(count));
    picoseconds +=
        taken * static_cast<double>(Histogram::lower_edge(bucket) + Histogram::lower_edge(bucket + 1)) / 2;
    left -= taken;
  }
  return picoseconds / kept / 1000;
}

}  // namespace

MetricValues values_of(const Result& result) {
  MetricValues values;
  for (const Metric& metric : kMetrics) {
    if (!metric.instrument || result.timings[*metric.instrument].empty()) continue;
    const Histogram& histogram = result.timings[*metric.instrument];
    // From cold, the slow batches are the misses, which such a run is there to show.
    values[metric.name] = metric.quantile ? 1e9 * histogram.quantile(*metric.quantile)
                          : result.passes ? 1e9 * histogram.mean()
                                          : mean_of_the_fastest_ns(histogram);
  }
  return values;
}

std::vector<TimedRun> WorkerRunner::time_block(const std::vector<std::size_t>& rows) {
  std::vector<TimedRun> runs;
  for (const std::size_t row : rows) {
    const Result result = run(row, request_for(row));
    runs.push_back({result, values_of(result)});
  }
  return runs;
}

Result WorkerRunner::count(std::size_t row) {
  RunRequest request = request_for(row);
  request.counts_only = true;
  request.duration.reset();
  request.threads.reset();
  return run(row, with_workload_defaults(request));
}

Result WorkerRunner::scale(std::size_t row, unsigned threads) {
  RunRequest request = request_for(row);
  request.threads = threads;
  return run(row, request);
}

RunRequest WorkerRunner::request_for(std::size_t row) const {
  const PlannedRow& planned = plan_.rows[row];
  return {.workload = request_.workloads[row / plan_.sides],
          .runtime = *std::ranges::find(request_.runtimes, planned.runtime, &Runtime::name),
          .options = planned.options,
          .threads = planned.threads,
          .duration = planned.passes ? std::nullopt : std::optional{plan_.run_duration},
          .passes = planned.passes,
          .seed = planned.seed,
          .limits = request_.limits};
}

Result WorkerRunner::run(std::size_t row, const RunRequest& request) {
  if (stop_.stop_requested()) throw Cancelled{};
  const RunOutcome outcome = run_in_worker(request, {}, stop_);
  if (outcome.state == RunOutcome::State::cancelled) throw Cancelled{};
  if (!outcome.result) {
    throw std::runtime_error{fmt::format("{} on {}: {}", in_quotes(plan_.rows[row].side),
                                         in_quotes(request.workload.name), outcome.reason)};
  }
  const std::scoped_lock lock{calling_handler_};
  if (on_run_) on_run_(request, *outcome.result);
  return *outcome.result;
}

}  // namespace impel
