#include "workloads/ramp/run_ramp.h"

#include <fmt/core.h>

#include <cmath>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/measure/other_load.h"
#include "workloads/run/runtimes.h"

namespace impel {
namespace {

// A role keeps up if it has made this share of the operations that were due.
constexpr double kLeastShareMade = 0.98;
// Below this rate of sends, the harness is never the limit.
constexpr double kLowestRateWithHarness = 1e6;

// The instruments that time a role's calls of the runtime.
constexpr std::pair<std::string_view, Instrument> kRoleInstruments[] = {
    {"attach", Instrument::attach},
    {"swizzle", Instrument::swizzle},
    {"associate", Instrument::association_read},
    {"associate", Instrument::association_write},
    {"classes", Instrument::class_lifecycle},
    {"weak", Instrument::weak},
    {"synchronize", Instrument::synchronized}};

std::optional<Percentiles> percentiles_of(const Histogram& times) {
  if (times.empty()) return std::nullopt;
  return {{1e9 * times.quantile(0.5), 1e9 * times.quantile(0.9), 1e9 * times.quantile(0.99),
           1e9 * times.quantile(0.999)}};
}

double share_made(const Result& result, std::string_view role) {
  double due = 0, done = 0;
  for (const Pace& pace : result.paces) {
    if (pace.role != role) continue;
    due += static_cast<double>(pace.due);
    done += static_cast<double>(pace.done);
  }
  return due > 0 ? done / due : 1;
}

// The mean time of the role's calls, without the timer's own.
std::optional<double> seconds_per_call(const Result& result, std::string_view role) {
  Histogram calls;
  for (const auto& [its_role, instrument] : kRoleInstruments) {
    if (its_role == role) calls += result.timings[instrument];
  }
  if (calls.empty()) return std::nullopt;
  return std::max(calls.mean() - 1e-9 * result.machine.timer_floor_ns, 0.0);
}

class RampRun {
 public:
  RampRun(const RampRequest& request, const RampObserver& observer, std::stop_token stop)
      : request_{request}, observer_{observer}, stop_{std::move(stop)} {
    ramp_.machine = describe_machine();
    ramp_.origin = Origin::now();
  }

  Ramp run() && {
    for (std::size_t steps = 0; const std::optional<double> load = next_load(steps); ++steps) {
      const Duration before = elapsed();
      if (stop_.stop_requested() || !take_step(*load)) return std::move(ramp_);
      longest_step_ = std::max(longest_step_, elapsed() - before);
      ramp_.last_offered = load;
      ramp_.elapsed_seconds = to_seconds(elapsed());
      ramp_.other_load = other_load_.share();
      judge_steps(ramp_);
      if (observer_.on_step) observer_.on_step(ramp_);
    }
    const auto lacks_role = [](const RampRow& row) { return row.limit == RampLimit::unsupported; };
    if (std::ranges::all_of(ramp_.rows, lacks_role)) {
      throw InputError{fmt::format("the role {} is unsupported on {}: {}", ramp_.role,
                                   in_quotes(ramp_.rows.front().side),
                                   ramp_.rows.front().limitations.back().detail)};
    }
    ramp_.finished = true;
    return std::move(ramp_);
  }

 private:
  [[nodiscard]] Duration elapsed() const { return std::chrono::steady_clock::now() - start_; }

  [[nodiscard]] std::optional<double> next_load(std::size_t steps) const {
    if (plan_.rates.empty()) {
      const bool owes_gate = std::ranges::any_of(ramp_.rows, [&](const RampRow& row) {
        return row.takes_part() && ramp_.fails_gate(row) &&
               std::ranges::count(row.steps, plan_.gated_load, &RampStep::offered) == 0;
      });
      const bool has_time = steps == 0 || elapsed() + longest_step_ * (owes_gate ? 2 : 1) <= plan_.budget;
      const std::optional<double> load = has_time ? plan_.search.next(ramp_.rows) : std::nullopt;
      return !load && owes_gate ? plan_.gated_load : load;
    }
    const bool goes_on = steps < plan_.rates.size() && std::ranges::any_of(ramp_.rows, &RampRow::takes_part);
    return goes_on ? std::optional{plan_.rates[steps]} : std::nullopt;
  }

  [[nodiscard]] RunRequest request_for(const RampRow& row, double load) const {
    return {.workload = request_.workload,
            .runtime = *std::ranges::find(request_.runtimes, row.runtime, &Runtime::name),
            .options = row.options,
            .threads = plan_.search.is_threads ? static_cast<unsigned>(load) : row.threads,
            .duration = plan_.step_duration,
            .seed = row.seed,
            .limits = request_.limits};
  }

  // False if it was stopped.
  bool take_step(double load) {
    std::vector<RampRow*> sides;
    for (RampRow& row : ramp_.rows) {
      if (row.takes_part()) sides.push_back(&row);
    }
    // The order in which processes start decides which memory they get.
    std::ranges::shuffle(sides, random_);
    std::vector<TurnTaking::Figures> figures;
    try {
      TurnTaking turns{plan_.step_duration, false, random_(), stop_};
      for (const RampRow* row : sides)
        turns.add(request_for(*row, load), false, OfferedLoad{ramp_.role, load});
      // The same sends through a library that only jumps to the method show what the harness can do.
      if (ramp_.role == "send" && load >= kLowestRateWithHarness) {
        RunRequest harness = request_for(*sides.front(), load);
        harness.runtime = RuntimeRegistry{}.find("bare-jump");
        harness.options = {};
        turns.add(harness, true, OfferedLoad{ramp_.role, load});
      }
      figures = turns.run();
    } catch (const WorkerLost& lost) {
      if (stop_.stop_requested()) return false;
      throw std::runtime_error{
          fmt::format("{} at a load of {:.0f}: {}",
                      in_quotes(lost.index < sides.size() ? sides[lost.index]->side : "bare-jump"), load,
                      lost.outcome.reason)};
    }
    const Result* harness = figures.size() > sides.size() ? &figures.back().result : nullptr;
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (observer_.on_run) observer_.on_run(request_for(*sides[i], load), figures[i].result);
      add_step(*sides[i], step_of(load, figures[i], harness), figures[i].result);
    }
    return true;
  }

  [[nodiscard]] RampStep step_of(double load, const TurnTaking::Figures& figures,
                                 const Result* harness) const {
    const auto& [result, totals] = figures;
    const double made = share_made(result, ramp_.role);
    RampStep step{.offered = load,
                  .achieved = load * made,
                  .kept_up = made >= kLeastShareMade,
                  .has_wrong_answers = result.counts.violations > 0,
                  .latency = percentiles_of(result.timings[Instrument::latency]),
                  .role_latency = percentiles_of(
                      ramp_.role == "send" ? result.timings[Instrument::paced_latency] : totals.load_latency),
                  .seconds = result.duration_seconds,
                  .threads_outnumber_cores = result.machine.threads_outnumber_cores};
    if (!step.kept_up) step.least_achieved = step.achieved;
    if (result.threads > 0) step.sends_per_second = result.sends_per_second;
    if (result.cache)
      std::tie(step.misses, step.retired_bytes) = std::pair{result.cache->misses, totals.most_retired_bytes};
    for (const std::string& failure : result.failures) {
      if (const auto key = threshold_named_in(failure)) step.missed_thresholds.push_back(*key);
    }
    if (const auto seconds = seconds_per_call(result, ramp_.role))
      step.runtime_share = std::min(*seconds * step.achieved / plan_.role_threads, 1.0);
    if (harness && share_made(*harness, ramp_.role) < kLeastShareMade)
      step.runtime_share = std::max(1 - made / share_made(*harness, ramp_.role), 0.0);
    return step;
  }

  void add_step(RampRow& row, RampStep step, const Result& result) {
    ramp_.machine = result.machine;
    ramp_.machine.threads_outnumber_cores = false;  // said of each step instead
    row.limitations = result.limitations;
    std::erase_if(row.limitations, [](const Limitation& each) {
      return (!each.changes_the_work() && !threshold_named_in(each.feature)) || each.reached;
    });
    const auto lack = std::ranges::find_if(row.limitations, [&](const Limitation& each) {
      return each.feature == ramp_.role && each.is_skipped_role();
    });
    if (lack != row.limitations.end()) {
      std::iter_swap(lack, row.limitations.end() - 1);
      row.limit = RampLimit::unsupported;
      return;
    }
    row.violations += result.counts.violations;
    std::ranges::copy_if(result.failures, std::back_inserter(row.failures), [&](const std::string& failure) {
      return failure.starts_with("violation: ") && std::ranges::count(row.failures, failure) == 0;
    });
    const auto place = std::ranges::lower_bound(row.steps, step.offered, {}, &RampStep::offered);
    if (place == row.steps.end() || place->offered != step.offered) {
      row.steps.insert(place, std::move(step));
      return;
    }
    // Noise only slows a side, so its best try stands.
    const auto merit = [](const RampStep& each) {
      return std::tuple{each.has_wrong_answers, each.passed(), each.achieved};
    };
    step.repeats = ++place->repeats;
    if (place->least_achieved)
      step.least_achieved = std::min(*place->least_achieved, step.least_achieved.value_or(INFINITY));
    place->least_achieved = step.least_achieved;
    if (merit(step) > merit(*place)) *place = std::move(step);
  }

  const RampRequest& request_;
  const RampObserver& observer_;
  const std::stop_token stop_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const OtherLoad other_load_;
  const RampPlan plan_ = plan_ramp(request_);
  Ramp ramp_ = plan_.ramp;
  Duration longest_step_{};
  std::mt19937_64 random_{request_.options.seed.value_or(1)};
};

}  // namespace

Ramp run_ramp(const RampRequest& request, const RampObserver& observer, std::stop_token stop) {
  return RampRun{request, observer, std::move(stop)}.run();
}

}  // namespace impel
