#include "workloads/compare/decision.h"

#include <cmath>
#include <set>

namespace impel {
namespace {

void apply_gates(Candidate& side, std::size_t row, std::span<const GateResult> gates) {
  for (const GateResult& result : gates) {
    if (result.row != row || result.outcome != Outcome::failed) continue;
    side.exceeds_baseline |= result.subject == GateResult::Subject::baseline;
    side.fails_on_time |= result.subject == GateResult::Subject::timing;
  }
}

// The share of a role's rate that a side reached.
double share_reached(const Row& row, const std::string& feature) {
  const auto found = std::ranges::find(row.limitations, feature, &Limitation::feature);
  return found == row.limitations.end() ? 1 : found->reached.value_or(1);
}

// Whether the side fell further behind a role's rate than another side did. Its sends may then be faster only
// because they had less competition.
bool did_less_than_another(const Candidate& side, std::span<const Candidate> sides) {
  return std::ranges::any_of(side.row->limitations, [&](const Limitation& limitation) {
    return limitation.reached && std::ranges::any_of(sides, [&](const Candidate& other) {
             return other.is_comparable() &&
                    *limitation.reached < 0.95 * share_reached(*other.row, limitation.feature);
           });
  });
}

// A side is chosen for all the workloads only if it is chosen on one, is eligible on all, and is slower on
// none.
const Row* choose_for_all(std::span<const WorkloadDecision> workloads, bool timed) {
  std::set<std::size_t> winners;
  for (const WorkloadDecision& workload : workloads) {
    if (workload.chosen) winners.insert(workload.chosen - workload.sides.data());
  }
  if (!timed && winners.size() > 1) return nullptr;
  const Row* chosen = nullptr;
  double lowest_mean = INFINITY;
  for (const std::size_t index : winners) {
    double mean = 0;
    bool is_safe = true;
    for (const WorkloadDecision& workload : workloads) {
      const Candidate& side = workload.sides[index];
      is_safe &= side.contends() && !side.slower_measure;
      mean += std::log(side.judgement.ratio);
    }
    if (is_safe && mean < lowest_mean)
      std::tie(lowest_mean, chosen) = std::pair{mean, workloads.front().sides[index].row};
  }
  return chosen;
}

}  // namespace

Decision decide(const Comparison& comparison, const GateSettings& settings) {
  const bool timed = comparison.blocks > 0;
  Decision decision{.gates = gate(comparison, settings), .advice = advice_on(comparison)};
  // In a sweep, only the first side, the sides that were timed again and those that failed are kept. The
  // others' timings are not reliable enough.
  std::set<std::size_t> finalists{0};
  for (const auto rows : comparison.workloads()) {
    decision.workloads.push_back({.sides = candidates_of(rows), .rows = rows});
    for (Candidate& side : decision.workloads.back().sides) {
      apply_gates(side, side.row - comparison.rows.data(), decision.gates);
      const auto& sweep = side.row->sweep;
      if (!timed || !sweep || sweep->stage == SweepStage::timed_again || side.fails())
        finalists.insert(side.row - rows.data());
    }
  }
  for (auto& [sides, chosen, fell_behind, best, rows] : decision.workloads) {
    std::erase_if(sides, [&](const Candidate& side) { return !finalists.contains(side.row - rows.data()); });
    chosen = choose(sides, timed);
    if (chosen && did_less_than_another(*chosen, sides)) std::swap(chosen, fell_behind);
    for (const Candidate& side : sides) {
      if (is_best(side, sides, chosen, comparison.margin)) best.push_back(side.row);
    }
  }
  decision.chosen_for_all = choose_for_all(decision.workloads, timed);
  return decision;
}

}  // namespace impel
