#include "workloads/compare/compare.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <random>

namespace impel {
namespace {

using Clock = std::chrono::steady_clock;

#ifdef IMPEL_THREAD_SANITIZER
constexpr int kMostCountingWorkers = 1;  // it cannot see into oneTBB's scheduler
#else
constexpr int kMostCountingWorkers = 4;  // each may use as much memory as any worker
#endif

// Takes a runner through the stages of a plan.
class PlanExecution {
 public:
  PlanExecution(const ComparisonPlan& plan, Runner& runner, const ProgressHandler& on_progress)
      : plan_{plan}, runner_{runner}, on_progress_{on_progress} {
    seen_.rows.resize(plan.rows.size());
    progress_.runs = std::ranges::count(plan.rows, true, &PlannedRow::has_counts) +
                     plan.rows.size() * plan.blocks + plan.scaling_runs();
  }

  Observations run() && {
    const auto start = Clock::now();
    count();
    time();
    scale();
    seen_.elapsed_seconds = to_seconds(Clock::now() - start);
    return std::move(seen_);
  }

 private:
  // Counts do not depend on what else the machine does, so these runs may overlap.
  void count() {
    begin_stage("counting");
    std::mutex mutex;
    tbb::task_arena{std::min(tbb::this_task_arena::max_concurrency(), kMostCountingWorkers)}.execute([&] {
      tbb::parallel_for(std::size_t{0}, plan_.rows.size(), [&](std::size_t row) {
        if (!plan_.rows[row].has_counts) return;
        const Result result = runner_.count(row);
        const std::scoped_lock lock{mutex};
        seen_.add_counts(row, result);
        report_progress(1);
      });
    });
  }

  // A block runs each side once, back to back, so that whatever drifts affects them alike.
  void time() {
    begin_stage("timing");
    std::mt19937_64 random{plan_.seed};
    std::vector<std::size_t> rows(plan_.sides);
    for (unsigned block = 0, blocks = plan_.blocks; block < blocks; ++block) {
      for (std::size_t first = 0; first < plan_.rows.size(); first += plan_.sides) {
        std::iota(rows.begin(), rows.end(), first);
        std::ranges::shuffle(rows, random);
        const std::vector<TimedRun> runs = runner_.time_block(rows);
        for (std::size_t i = 0; i < rows.size(); ++i)
          seen_.add_timing(rows[i], runs[i].result, runs[i].values);
        report_progress(rows.size());
      }
      if (block > 0) continue;
      blocks = settle_blocks(plan_, count_verdicts(judge(plan_, seen_)),
                             (Clock::now() - stage_start_) / std::ssize(plan_.rows));
      progress_.runs = progress_.runs + plan_.rows.size() * blocks - plan_.rows.size() * plan_.blocks;
    }
  }

  void scale() {
    begin_stage("scaling");
    for (unsigned repeat = 0; repeat < kScalingRepeats; ++repeat) {
      for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
        for (const unsigned threads : plan_.rows[row].scaling_threads) {
          seen_.add_scaling(row, runner_.scale(row, threads));
          report_progress(1);
        }
      }
    }
  }

  void begin_stage(std::string name) {
    progress_.stage = std::move(name);
    stage_start_ = Clock::now();
    runs_before_stage_ = progress_.runs_done;
  }

  void report_progress(std::size_t runs) {
    progress_.runs_done += runs;
    const double seconds_a_run = to_seconds(Clock::now() - stage_start_) /
                                 static_cast<double>(progress_.runs_done - runs_before_stage_);
    progress_.seconds_left = std::max(seconds_a_run, to_seconds(plan_.run_duration)) *
                             static_cast<double>(progress_.runs - progress_.runs_done);
    if (on_progress_) on_progress_(progress_);
  }

  const ComparisonPlan& plan_;
  Runner& runner_;
  const ProgressHandler& on_progress_;
  Observations seen_;
  CompareProgress progress_;
  Clock::time_point stage_start_;
  std::uint64_t runs_before_stage_ = 0;
};

}  // namespace

Observations observe(const ComparisonPlan& plan, Runner& runner, const ProgressHandler& on_progress) {
  return PlanExecution{plan, runner, on_progress}.run();
}

std::optional<Comparison> compare(const CompareRequest& request, const CompareObserver& observer,
                                  std::stop_token stop) try {
  const ComparisonPlan plan = make_plan(request);
  WorkerRunner runner{request, plan, observer.on_run, std::move(stop)};
  return judge(plan, observe(plan, runner, observer.on_progress));
} catch (const Cancelled&) {
  return std::nullopt;
}

}  // namespace impel
