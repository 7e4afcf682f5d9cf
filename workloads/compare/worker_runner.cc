#include "workloads/compare/worker_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "workloads/compare/metrics.h"
#include "workloads/input/spelling.h"
#include "workloads/run/runtimes.h"

namespace impel {
namespace {

// With more sides, a worker would wait so long that the machine's speed could change between its turns.
constexpr std::uint64_t kMostLiveSides = 12;
constexpr Duration kScalingRun = std::chrono::milliseconds{30};

void take_cost_from(const TimedRun& one_body, TimedRun& run) {
  for (const auto values : {&TimedRun::values, &TimedRun::first_side}) {
    for (const char* metric : {kCost, kThroughput, kHarness}) {
      (run.*values).erase(metric);
      if ((one_body.*values).contains(metric)) (run.*values)[metric] = (one_body.*values).at(metric);
    }
  }
  Result& result = run.result;
  const Result& other = one_body.result;
  if (other.counts.violations > 0 && result.counts.violations == 0) result.failures = other.failures;
  result.counts += other.counts;
  if (result.cache && other.cache) *result.cache += *other.cache;
  result.timings[Instrument::cost] = other.timings[Instrument::cost];
  result.duration_seconds = other.duration_seconds;
  result.sends_per_second = other.sends_per_second;
  result.paces.insert(result.paces.end(), other.paces.begin(), other.paces.end());
}

}  // namespace

MetricValues values_of(const Result& result, const TurnTotals& totals) {
  MetricValues values{{kRuntimeBytes, static_cast<double>(result.memory.runtime_bytes)}};
  if (totals.cost_ns) values[kCost] = *totals.cost_ns;
  if (totals.throughput_ns) values[kThroughput] = *totals.throughput_ns;
  for (const Metric& metric : kMetrics) {
    if (metric.instrument && !result.timings[*metric.instrument].empty())
      values[metric.name] = 1e9 * result.timings[*metric.instrument].quantile(metric.quantile);
  }
  return values;
}

// The jump to a method is hard to predict in a tight loop, and a cache with more collisions makes it easier,
// which would favour the worse cache. So if the jumps vary, the sides run twice: unchanged for the checks and
// the latencies, and then with one body for all methods for the cost and the throughput.
std::vector<TimedRun> WorkerRunner::time_block(const std::vector<std::size_t>& rows) {
  std::map<std::size_t, TimedRun> runs = time_groups(rows, false);
  if (facts_[plan_.first_side_of(rows.front())].needs_one_body()) {
    for (const auto& [row, run] : time_groups(rows, true)) take_cost_from(run, runs[row]);
  }
  std::vector<TimedRun> in_order;
  for (const std::size_t row : rows) {
    if (on_run_) on_run_(request_for(row), runs[row].result);
    in_order.push_back(std::move(runs[row]));
  }
  return in_order;
}

// Sides that do not fit in memory together run in groups, and each group includes a run of the first side.
std::map<std::size_t, TimedRun> WorkerRunner::time_groups(const std::vector<std::size_t>& rows,
                                                          bool one_body) {
  const std::size_t first = plan_.first_side_of(rows.front());
  std::vector<std::size_t> waiting = rows;
  std::erase(waiting, first);
  std::map<std::size_t, TimedRun> runs;
  do {
    for (auto& [row, run] : time_group(first, waiting, one_body)) {
      if (runs.contains(row) && run.result.counts.violations > 0) runs[row].result = run.result;
      runs.try_emplace(row, std::move(run));
    }
  } while (!waiting.empty());
  return runs;
}

std::map<std::size_t, TimedRun> WorkerRunner::time_group(std::size_t first, std::vector<std::size_t>& waiting,
                                                         bool one_body) {
  if (stop_.stop_requested()) throw Cancelled{};
  WorkloadFacts& known = facts_[first];
  std::vector<std::size_t> rows;
  std::vector<TurnTaking::Figures> figures;
  try {
    TurnTaking turns{plan_.run_duration, one_body, random_(), stop_};
    const auto add = [&](std::size_t row) { turns.add(request_for(rows.emplace_back(row))); };
    if (known.most_bytes == 0) {
      add(first);
      const WorkShape& shape = turns.shape_of(0);
      known = {shape.resident_bytes, shape.sends_freely, shape.jumps_vary};
    }
    const std::uint64_t room = std::min(request_.limits.worker_memory_bytes, available_memory_bytes() / 2) /
                               std::max<std::uint64_t>(known.most_bytes, 1);
    const bool has_harness = known.sends_freely && one_body == known.needs_one_body() && room > 2;
    const std::size_t others = std::min<std::size_t>(
        waiting.size(), std::clamp<std::uint64_t>(room - has_harness, 2, kMostLiveSides) - 1);
    std::vector<std::size_t> starting(waiting.end() - static_cast<std::ptrdiff_t>(others), waiting.end());
    waiting.resize(waiting.size() - others);
    // The order in which processes start decides which memory they get, so the first side has no fixed place.
    if (rows.empty()) starting.push_back(first);
    std::ranges::shuffle(starting, random_);
    std::ranges::for_each(starting, add);
    if (has_harness) turns.add(harness_request(first), true);
    figures = turns.run();
  } catch (const WorkerLost& lost) {
    fail(lost.index < rows.size() ? plan_.rows[rows[lost.index]].side : "bare-jump", first, lost.outcome);
  }

  std::map<std::size_t, TimedRun> runs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& [result, totals] = figures[i];
    runs[rows[i]] = {result, values_of(result, totals)};
    if (figures.size() > rows.size() && figures.back().totals.cost_ns)
      runs[rows[i]].values[kHarness] = *figures.back().totals.cost_ns;
    known.most_bytes = std::max(known.most_bytes, result.memory.peak_resident_bytes);
  }
  for (auto& [row, run] : runs) run.first_side = runs[first].values;
  return runs;
}

Result WorkerRunner::count(std::size_t row) {
  RunRequest request = request_for(row);
  request.counts_only = true;
  request.duration.reset();
  request.threads.reset();
  return run_alone(row, with_workload_defaults(request));
}

Result WorkerRunner::scale(std::size_t row, unsigned threads) {
  RunRequest request = request_for(row);
  request.threads = threads;
  if (request.duration && !request_.options.duration) request.duration = kScalingRun;
  return run_alone(row, request);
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

// Requests the same sends through a library that only jumps to the method, to measure the harness's own cost.
RunRequest WorkerRunner::harness_request(std::size_t row) const {
  RunRequest request = request_for(row);
  request.runtime = RuntimeRegistry{}.find("bare-jump");
  request.options = {};
  request.threads = 1;
  return request;
}

Result WorkerRunner::run_alone(std::size_t row, const RunRequest& request) {
  if (stop_.stop_requested()) throw Cancelled{};
  const RunOutcome outcome = run_in_worker(request, {}, stop_);
  if (!outcome.result || outcome.state == RunOutcome::State::cancelled)
    fail(plan_.rows[row].side, row, outcome);
  const std::scoped_lock lock{calling_handler_};
  if (on_run_) on_run_(request, *outcome.result);
  return *outcome.result;
}

void WorkerRunner::fail(const std::string& side, std::size_t row, const RunOutcome& outcome) const {
  if (outcome.state == RunOutcome::State::cancelled) throw Cancelled{};
  throw std::runtime_error{
      fmt::format("{} on {}: {}", in_quotes(side), in_quotes(plan_.rows[row].workload), outcome.reason)};
}

}  // namespace impel
