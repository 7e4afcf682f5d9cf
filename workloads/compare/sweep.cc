#include "workloads/compare/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <set>
#include <utility>

#include "runtime/shared/policy_spelling.h"
#include "workloads/base/input_error.h"
#include "workloads/compare/choice.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

// Few enough to be timed in one group, and to be told apart within the budget.
constexpr std::size_t kMostSettingsTimed = 8;

using Sides = std::set<std::size_t>;
using Costs = std::array<std::uint64_t, 3>;

std::vector<std::string> parts_of(std::string_view text, char separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [=](char letter) { return letter == separator; });
}

Costs costs_of(const Row& row) { return {row.counts->bytes, row.counts->probes, row.counts->misses}; }

bool dominates(const Costs& better, const Costs& worse) {
  return better != worse && std::ranges::equal(better, worse, std::less_equal{});
}

// Chooses the sides to time. These are the first `named` sides, which the user listed, and some from the
// Pareto frontier of the counts summed over all workloads: the best in each count, and others spread evenly
// along it.
Sides worth_timing(const Comparison& counted, std::size_t named) {
  std::map<Costs, std::size_t> sides;  // the first of those with equal counts stands for them all
  const auto workloads = counted.workloads();
  for (std::size_t side = 0; side < workloads.front().size(); ++side) {
    if (!std::ranges::all_of(workloads, [&](auto rows) { return rows[side].passed() && rows[side].counts; }))
      continue;
    Costs sum{};
    for (const auto rows : workloads)
      std::ranges::transform(sum, costs_of(rows[side]), sum.begin(), std::plus{});
    sides.try_emplace(sum, side);
  }
  std::vector<std::pair<Costs, std::size_t>> frontier;
  std::ranges::copy_if(sides, std::back_inserter(frontier), [&](const auto& side) {
    return side.second >= named && std::ranges::none_of(sides, [&](const auto& other) {
             // Only swept settings can dominate one another. Otherwise a better named policy would leave none
             // to time.
             return other.second >= named && dominates(other.first, side.first);
           });
  });

  Sides chosen;
  for (std::size_t count = 0; count < Costs{}.size() && !frontier.empty(); ++count)
    chosen.insert(std::ranges::min(frontier, {}, [&](const auto& side) { return side.first[count]; }).second);
  const std::size_t spread = std::min(frontier.size(), kMostSettingsTimed);
  for (std::size_t i = spread; i-- > 0 && chosen.size() < kMostSettingsTimed;)
    chosen.insert(frontier[(2 * i + 1) * frontier.size() / (2 * spread)].second);
  for (std::size_t side = 0; side < std::max<std::size_t>(named, 1); ++side) chosen.insert(side);
  // Even if the first side is best on every count, it needs a second side to be timed against.
  for (auto side = sides.begin(); side != sides.end() && chosen.size() < 2; ++side)
    chosen.insert(side->second);
  if (workloads.front().size() > 1 && chosen.size() < 2) chosen.insert(1);
  return chosen;
}

// The first side and, for each workload, one other side: the recommended one, or else the fastest.
Sides winners_among(const Comparison& timed, const Sides& sides) {
  Sides winners{0};
  for (const auto rows : timed.workloads()) {
    const std::vector<Candidate> candidates = candidates_of(rows);
    const Candidate* chosen = choose(candidates, true);
    const auto best =
        std::ranges::min_element(candidates.begin() + 1, candidates.end(), {}, [&](const Candidate& each) {
          return std::tuple{!each.contends(), &each != chosen, each.judgement.ratio};
        });
    if (best != candidates.end()) winners.insert(*std::next(sides.begin(), best - candidates.begin()));
  }
  return winners;
}

// Gives the rows of `sides` the timings of one stage, in place of any earlier ones.
void take_timings(Comparison& whole, const Comparison& stage, const Sides& sides, SweepStage name) {
  const std::size_t all_sides = whole.workloads().front().size();
  for (std::size_t i = 0; i < stage.rows.size(); ++i) {
    Row& row = whole.rows[i / sides.size() * all_sides + *std::next(sides.begin(), i % sides.size())];
    Row timed = stage.rows[i];
    timed.side = row.side;
    timed.sweep = {name, row.sweep->on_frontier};
    if (timed.passed() && !row.passed())
      std::tie(timed.failures, timed.violations, timed.conduct) =
          std::tie(row.failures, row.violations, row.conduct);
    row = std::move(timed);
  }
  whole.elapsed_seconds += stage.elapsed_seconds;
  std::tie(whole.blocks, whole.run_seconds, whole.machine, whole.core_use) =
      std::tie(stage.blocks, stage.run_seconds, stage.machine, stage.core_use);
  whole.other_load = std::max(whole.other_load, stage.other_load);
}

}  // namespace

std::vector<std::string> settings_in_sweep(const std::string& sweep) {
  const auto [name, lists, is_file] = shared::split_policy(sweep);
  const auto refusal = [&](std::string_view why) {
    return InputError{fmt::format("--sweep {} {}; write one like rehash:initial=2,4,8:fill=0.5,0.75",
                                  in_quotes(sweep), why)};
  };
  if (name.empty() || lists.empty()) throw refusal("needs a policy and values for its parameters");
  std::vector<std::string> settings{std::string{name}};
  for (const std::string& list : parts_of(lists, ':')) {
    const std::size_t equals = list.find('=');
    if (equals == list.npos) throw refusal("has no values for " + in_quotes(list));
    const std::vector<std::string> values = parts_of(std::string_view{list}.substr(equals + 1), ',');
    if (std::ranges::count(values, "", folded) > 0) throw refusal("has an empty value");
    if (list.find('=', equals + 1) != list.npos) throw refusal("needs a colon between two parameters");
    if (settings.size() * values.size() > kMaxRows)
      throw InputError{
          fmt::format("--sweep {} has more than the limit of {} settings", in_quotes(sweep), kMaxRows)};
    for (const std::string& start : std::exchange(settings, {})) {
      for (const std::string& value : values)
        settings.push_back(fmt::format("{}:{}={}", start, folded(list.substr(0, equals)), folded(value)));
    }
  }
  return settings;
}

void mark_frontier(Comparison& comparison) {
  for (const auto rows : comparison.workloads()) {
    const auto contends = [](const Row& row) { return row.passed() && row.counts; };
    for (const Row& row : rows) {
      const bool is_unbeaten = contends(row) && std::ranges::none_of(rows, [&](const Row& other) {
                                 return contends(other) && dominates(costs_of(other), costs_of(row));
                               });
      comparison.rows[&row - comparison.rows.data()].sweep = {SweepStage::counted, is_unbeaten};
    }
  }
}

Comparison run_sweep(const CompareRequest& request, const ComparisonPlan& plan,
                     const CompareFunction& compare) {
  CompareRequest counting = request;
  counting.options = {.choices = request.options.choices,
                      .sweep = request.options.sweep,
                      .counts_only = true,
                      .passes = request.options.passes,
                      .seed = request.options.seed,
                      .margin = plan.margin,
                      .alpha = plan.alpha};
  counting.whole_budget = plan.budget;
  Comparison whole = compare(counting);

  // Picking the best of several timings favours lucky ones, so the winners are timed again for the final
  // figures.
  const auto time = [&](const Sides& sides, SweepStage name, int thirds_of_budget) {
    CompareRequest stage = request;
    stage.options.sweep.clear();
    stage.options.choices.front().clear();
    for (const std::size_t side : sides)
      stage.options.choices.front().push_back(plan.rows[side].options.policy);
    if (plan.budget) stage.options.budget = *plan.budget * thirds_of_budget / 3;
    stage.options.scaling &= name == SweepStage::timed_again;
    const Comparison timed = compare(stage);
    take_timings(whole, timed, sides, name);
    return timed;
  };
  const Sides shortlist = worth_timing(whole, request.options.choices.front().size());
  const Comparison heats = time(shortlist, SweepStage::timed, 2);
  time(winners_among(heats, shortlist), SweepStage::timed_again, 1);
  if (plan.stops_when_settled) whole.budget_seconds = to_seconds(*plan.budget);
  whole.options = plan.options;
  return whole;
}

}  // namespace impel
