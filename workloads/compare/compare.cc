#include "workloads/compare/compare.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "workloads/compare/program_runner.h"
#include "workloads/compare/statistics.h"
#include "workloads/compare/sweep.h"
#include "workloads/measure/other_load.h"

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
  PlanExecution(const ComparisonPlan& plan, Runner& runner, const ProgressHandler& on_progress, Share share)
      : plan_{plan}, runner_{runner}, on_progress_{on_progress}, share_{share}, workloads_(plan.workloads()) {
    seen_.rows.resize(plan.rows.size());
    for (WorkloadClock& workload : workloads_) workload.most_blocks = share.of_blocks(plan.blocks);
  }

  Observations run() && {
    runner_.needs_trials() ? try_each_alone() : count();
    counting_ = Clock::now() - start_;
    time();
    scale();
    seen_.elapsed_seconds = to_seconds(Clock::now() - start_);
    seen_.other_load = other_load_.share();
    return std::move(seen_);
  }

 private:
  struct WorkloadClock {
    unsigned blocks = 0;
    unsigned most_blocks = 0;
    Duration spent{};  // on its blocks
    Duration longest_block{};
  };

  // Each workload's first row with counts is counted first, since the other rows' classes are compared with
  // its own.
  void count() {
    std::map<std::size_t, std::size_t> firsts;  // by the first side's row
    std::set<std::size_t> leading, following, repeated;
    for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
      if (!plan_.rows[row].has_counts) continue;
      const std::size_t first = firsts.try_emplace(plan_.first_side_of(row), row).first->second;
      if (!share_.has(row)) continue;
      leading.insert(first);
      if (row != first) following.insert(row);
      if (plan_.rows[row].is_counted_twice) repeated.insert(row);
    }
    counts_left_ = leading.size() + following.size() + repeated.size();
    std::map<std::size_t, std::vector<ClassUsage>> first_classes;
    const auto add = [&](std::size_t row, const Result& result) {
      const auto classes = first_classes.try_emplace(plan_.first_side_of(row), result.details->classes).first;
      if (share_.has(row)) seen_.add_counts(row, result, classes->second);
    };
    count_rows(leading, add);
    count_rows(following, add);
    if (repeated.empty()) return;
    // Waits for the clock's next second. Otherwise a policy that seeds its random numbers with time() would
    // give the same counts twice, and seem repeatable.
    for (const std::time_t second = std::time(nullptr); std::time(nullptr) == second;)
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    count_rows(repeated, [&](std::size_t row, const Result& result) { seen_.add_recount(row, result); });
  }

  // Counts do not depend on what else the machine does, so these runs may overlap.
  void count_rows(const std::set<std::size_t>& numbers,
                  const std::function<void(std::size_t, const Result&)>& add) {
    const std::vector<std::size_t> rows{numbers.begin(), numbers.end()};
    std::mutex mutex;
    tbb::task_arena{std::min(tbb::this_task_arena::max_concurrency(), kMostCountingWorkers)}.execute([&] {
      tbb::parallel_for(std::size_t{0}, rows.size(), [&](std::size_t index) {
        Result result = runner_.count(rows[index]);
        if (!result.details) result.details.emplace();
        const std::scoped_lock lock{mutex};
        add(rows[index], result);
        --counts_left_;
        report_progress("counting", 1);
      });
    });
  }

  // Runs every row alone. Every shard does this for all rows, since it shows which sides can be timed.
  void try_each_alone() {
    counts_left_ = plan_.rows.size();
    std::vector<ClassUsage> first_classes;
    std::optional<Profile> first_profile;
    for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
      Trial trial = runner_.try_alone(row);
      if (first_classes.empty() && trial.result.details) first_classes = trial.result.details->classes;
      seen_.add_counts(row, trial.result, first_classes);
      if (!first_profile) first_profile = trial.profile;
      Reasons& reasons = seen_.rows[row].reasons;
      if (trial.profile) reasons.messages = hottest_messages(*trial.profile);
      if (trial.profile && plan_.rows[row].build != plan_.rows.front().build)
        reasons.message_rises = largest_rises(*first_profile, *trial.profile);
      seen_.rows[row].runs_alone = std::move(trial.runs);
      std::ranges::move(trial.later_runs_of_first_side, std::back_inserter(seen_.rows.front().runs_alone));
      --counts_left_;
      report_progress("counting", 1);
    }
  }

  // The workloads take turns to run blocks, until each has run all of its blocks, is settled, or is out of
  // time.
  void time() {
    for (unsigned block = 0; std::ranges::any_of(workloads_, goes_on); ++block) {
      for (std::size_t index = 0; index < workloads_.size(); ++index) {
        if (goes_on(workloads_[index])) time_blocks(index);
      }
      if (block == 0 && !plan_.stops_when_settled) settle_length();
      // Judging waits until every workload has had a block, because the error rate is divided among all their
      // verdicts.
      const Comparison so_far = judge(plan_, seen_);
      // The factor of 2 is there because the final test gets half of the significance level.
      fewest_blocks_ = blocks_needed(2 * std::max<std::size_t>(count_verdicts(so_far, true), 1), plan_.alpha);
      for (std::size_t index = 0; plan_.stops_when_settled && index < workloads_.size(); ++index) {
        if (is_settled(std::span{so_far.rows}.subspan(index * plan_.sides, plan_.sides)))
          workloads_[index].most_blocks = workloads_[index].blocks;
      }
      report_progress("timing", 0, &so_far);
    }
  }

  static bool goes_on(const WorkloadClock& workload) { return workload.blocks < workload.most_blocks; }

  void time_blocks(std::size_t index) {
    WorkloadClock& workload = workloads_[index];
    const unsigned blocks = std::min(runner_.most_blocks_at_once(), workload.most_blocks - workload.blocks);
    std::vector orders(blocks, std::vector<std::size_t>(plan_.sides));
    std::vector<std::future<std::vector<TimedRun>>> running;
    const auto start = Clock::now();
    for (std::vector<std::size_t>& rows : orders) {
      std::iota(rows.begin(), rows.end(), index * plan_.sides);
      std::ranges::shuffle(rows, random_);
      running.push_back(std::async(blocks > 1 ? std::launch::async : std::launch::deferred,
                                   [&] { return runner_.time_block(rows); }));
    }
    for (const auto& block : running) block.wait();
    const Duration took = Clock::now() - start;
    workload = {workload.blocks + blocks, workload.most_blocks, workload.spent + took,
                std::max(workload.longest_block, took)};

    const bool out_of_time = plan_.budget && time_left(workload) < workload.longest_block &&
                             (!plan_.outlasts_budget || workload.blocks >= fewest_blocks_);
    if (out_of_time) workload.most_blocks = workload.blocks;
    for (unsigned block = 0; block < blocks; ++block) {
      const std::vector<TimedRun> runs = running[block].get();
      for (auto run = runs.begin(); const std::size_t row : orders[block]) {
        seen_.add_timing(row, run->result, {run->values, run->first_side});
        seen_.rows[row].out_of_time = out_of_time;
        std::ranges::copy(run++->program_runs, std::back_inserter(seen_.rows[row].timed_runs));
      }
    }
    report_progress("timing", blocks * plan_.sides);
  }

  // Time spent outside the blocks, such as on counting, is charged equally to the workloads' budgets.
  [[nodiscard]] Duration time_left(const WorkloadClock& workload) const {
    Duration shared = Clock::now() - start_;
    for (const WorkloadClock& each : workloads_) shared -= each.spent;
    return *plan_.budget - workload.spent - shared / std::ssize(workloads_);
  }

  void settle_length() {
    const Duration a_run = (Clock::now() - start_ - counting_) / std::ssize(plan_.rows);
    const unsigned blocks = settle_blocks(plan_, count_verdicts(judge(plan_, seen_), false), a_run);
    for (WorkloadClock& workload : workloads_) {
      if (goes_on(workload)) workload.most_blocks = share_.of_blocks(blocks);
    }
  }

  void scale() {
    for (unsigned repeat = 0; repeat < kScalingRepeats; ++repeat) {
      for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
        for (const unsigned threads : plan_.rows[row].scaling_threads) {
          seen_.add_scaling(row, runner_.scale(row, threads));
          --scaling_runs_left_;
          report_progress("scaling", 1);
        }
      }
    }
  }

  // What is left is an upper bound, since a workload may settle at any block.
  void report_progress(const char* stage, std::size_t runs, const Comparison* so_far = nullptr) {
    runs_done_ += runs;
    if (!on_progress_) return;
    const double a_run = to_seconds(Clock::now() - start_) / static_cast<double>(runs_done_);
    CompareProgress progress{stage, runs_done_, runs_done_ + counts_left_ + scaling_runs_left_,
                             a_run * static_cast<double>(counts_left_ + scaling_runs_left_)};
    for (const WorkloadClock& workload : workloads_) {
      const double a_block = workload.blocks > 0 ? to_seconds(workload.spent) / workload.blocks
                                                 : a_run * static_cast<double>(plan_.sides);
      double blocks = workload.most_blocks - workload.blocks;
      if (plan_.budget) blocks = std::clamp(to_seconds(time_left(workload)) / a_block, 0.0, blocks);
      progress.runs += static_cast<std::uint64_t>(blocks) * plan_.sides;
      progress.seconds_left += blocks * a_block;
    }
    if (so_far) progress.so_far = *so_far;
    on_progress_(progress);
  }

  const ComparisonPlan& plan_;
  Runner& runner_;
  const ProgressHandler& on_progress_;
  const Share share_;
  const Clock::time_point start_ = Clock::now();
  const OtherLoad other_load_;
  std::vector<WorkloadClock> workloads_;
  std::mt19937_64 random_{plan_.seed};
  Observations seen_{.machine = describe_machine(), .origin = Origin::now()};
  Duration counting_{};
  unsigned fewest_blocks_ = 2;  // with which a verdict is possible
  std::uint64_t runs_done_ = 0;
  std::uint64_t counts_left_ = 0;
  std::uint64_t scaling_runs_left_ = plan_.scaling_runs();
};

Observations run_plan(const CompareRequest& request, const ComparisonPlan& plan,
                      const CompareObserver& observer, const std::stop_token& stop, Share share = {}) {
  if (request.program) {
    ProgramRunner runner{request, plan, stop};
    return observe(plan, runner, observer.on_progress, share);
  }
  WorkerRunner runner{request, plan, observer.on_run, stop};
  return observe(plan, runner, observer.on_progress, share);
}

}  // namespace

Observations observe(const ComparisonPlan& plan, Runner& runner, const ProgressHandler& on_progress,
                     Share share) {
  return PlanExecution{plan, runner, on_progress, share}.run();
}

std::optional<Comparison> compare(const CompareRequest& request, const CompareObserver& observer,
                                  std::stop_token stop) try {
  const ComparisonPlan plan = make_plan(request);
  if (!plan.is_sweep || plan.blocks == 0) return judge(plan, run_plan(request, plan, observer, stop));
  return run_sweep(request, plan, [&](const CompareRequest& stage) {
    const ComparisonPlan its_plan = make_plan(stage);
    return judge(its_plan, run_plan(stage, its_plan, observer, stop));
  });
} catch (const Cancelled&) {
  return std::nullopt;
}

std::optional<Observations> observe_share(const CompareRequest& request, ComparisonPlan plan, Share share,
                                          const ProgressHandler& on_progress, std::stop_token stop) try {
  plan.seed += share.number - 1;  // or every shard would put its sides in the same orders
  return run_plan(request, plan, {on_progress}, stop, share);
} catch (const Cancelled&) {
  return std::nullopt;
}

}  // namespace impel
