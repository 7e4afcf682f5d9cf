#include "workloads/compare/compare.h"

#include <fmt/core.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>

#include "workloads/compare/collector.h"
#include "workloads/compare/plan.h"
#include "workloads/input/spelling.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

using Clock = std::chrono::steady_clock;

#ifdef IMPEL_THREAD_SANITIZER
constexpr int kMostCountingWorkers = 1;  // it cannot see into oneTBB's scheduler
#else
constexpr int kMostCountingWorkers = 4;  // each may use as much memory as any worker
#endif

struct Stopped {};

class Comparer {
 public:
  Comparer(const CompareRequest& request, const CompareObserver& observer, std::stop_token stop)
      : options_{request.options}, observer_{observer}, stop_{std::move(stop)}, plan_{make_plan(request)} {
    progress_.runs = std::ranges::count(plan_.rows, true, &PlannedRow::has_counts) +
                     plan_.rows.size() * plan_.blocks + plan_.scaling_runs();
  }

  Comparison run() && {
    const auto start = Clock::now();
    count();
    time();
    scale();
    auto comparison = std::move(collector_).finish(options_);
    comparison.blocks = blocks_;
    comparison.elapsed_seconds = to_seconds(Clock::now() - start);
    return comparison;
  }

 private:
  // Counts do not depend on what else the machine does, so these runs may overlap.
  void count() {
    begin_stage("counting");
    tbb::task_arena{std::min(tbb::this_task_arena::max_concurrency(), kMostCountingWorkers)}.execute([&] {
      tbb::parallel_for(std::size_t{0}, plan_.rows.size(), [&](std::size_t row) {
        if (!plan_.rows[row].has_counts) return;
        RunRequest request = plan_.rows[row].timed;
        request.counts_only = true;
        request.duration.reset();
        request.threads.reset();
        run_once(row, completed(std::move(request)), &RowCollector::add_counts);
      });
    });
  }

  // A block runs each side once, back to back, so that whatever drifts affects them alike.
  void time() {
    begin_stage("timing");
    std::mt19937_64 random{options_.seed.value_or(1)};
    std::vector<std::size_t> sides(plan_.sides);
    std::iota(sides.begin(), sides.end(), 0);
    for (unsigned block = 0; block < blocks_; ++block) {
      for (std::size_t first = 0; first < plan_.rows.size(); first += plan_.sides) {
        std::ranges::shuffle(sides, random);
        for (const auto side : sides)
          run_once(first + side, plan_.rows[first + side].timed, &RowCollector::add_timing);
      }
      if (block == 0) settle_length();
    }
  }

  void settle_length() {
    const auto rows = std::ssize(plan_.rows);
    progress_.runs -= rows * blocks_;
    blocks_ = settle_blocks(options_, collector_.verdicts(), (Clock::now() - stage_start_) / rows);
    progress_.runs += rows * blocks_;
  }

  void scale() {
    begin_stage("scaling");
    for (unsigned repeat = 0; repeat < kScalingRepeats; ++repeat) {
      for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
        RunRequest request = plan_.rows[row].timed;
        for (const unsigned threads : plan_.rows[row].scaling_threads) {
          request.threads = threads;
          run_once(row, request, &RowCollector::add_scaling);
        }
      }
    }
  }

  void run_once(std::size_t row, const RunRequest& request,
                void (RowCollector::*add)(std::size_t, const Result&)) {
    if (stop_.stop_requested()) throw Stopped{};
    const RunOutcome outcome = run_in_worker(request, {}, stop_);
    if (outcome.state == RunOutcome::State::cancelled) throw Stopped{};
    if (outcome.state != RunOutcome::State::passed && outcome.state != RunOutcome::State::failed) {
      throw std::runtime_error{fmt::format("{} on {}: {}", in_quotes(plan_.rows[row].side),
                                           in_quotes(request.workload.name), outcome.reason)};
    }
    const std::scoped_lock lock{mutex_};
    (collector_.*add)(row, *outcome.result);
    if (observer_.on_run) observer_.on_run(request, *outcome.result);
    report_progress();
  }

  void begin_stage(std::string name) {
    progress_.stage = std::move(name);
    stage_start_ = Clock::now();
    runs_before_stage_ = progress_.runs_done;
  }

  void report_progress() {
    ++progress_.runs_done;
    const double seconds_a_run = to_seconds(Clock::now() - stage_start_) /
                                 static_cast<double>(progress_.runs_done - runs_before_stage_);
    progress_.seconds_left = std::max(seconds_a_run, to_seconds(plan_.run_duration)) *
                             static_cast<double>(progress_.runs - progress_.runs_done);
    if (observer_.on_progress) observer_.on_progress(progress_);
  }

  const CompareOptions& options_;
  const CompareObserver& observer_;
  const std::stop_token stop_;
  const ComparisonPlan plan_;
  unsigned blocks_ = plan_.blocks;

  std::mutex mutex_;  // for the rest, while counting
  RowCollector collector_{plan_};
  CompareProgress progress_;
  Clock::time_point stage_start_;
  std::uint64_t runs_before_stage_ = 0;
};

}  // namespace

const Measurement* Row::find(std::string_view metric) const {
  const auto found = std::ranges::find(measurements, metric, &Measurement::metric);
  return found == measurements.end() ? nullptr : &*found;
}

bool Comparison::passed() const {
  return std::ranges::all_of(rows,
                             [](const Row& row) { return row.failures.empty() && row.violations == 0; });
}

void check_comparison(const CompareRequest& request) { std::ignore = make_plan(request); }

std::optional<Comparison> compare(const CompareRequest& request, const CompareObserver& observer,
                                  std::stop_token stop) try {
  return Comparer{request, observer, std::move(stop)}.run();
} catch (const Stopped&) {
  return std::nullopt;
}

}  // namespace impel
