#include "workloads/compare/advice.h"

#include <algorithm>
#include <cmath>

#include "workloads/compare/metrics.h"
#include "workloads/compare/statistics.h"

namespace impel {

Advice advice_on(const Comparison& comparison) {
  constexpr double kMostLengthening = 20;
  constexpr int kWidestMarginPercent = 25;
  std::vector<Judgement> all;
  double lengthening = 0;
  for (const Row& row : comparison.rows) {
    if (row.sweep && row.sweep->stage != SweepStage::timed_again) continue;
    for (const Measurement& measurement : row.measurements) {
      if (!measurement.judgement) continue;
      const Judgement& judgement = all.emplace_back(*measurement.judgement);
      if (judgement.verdict != Verdict::inconclusive) continue;
      const double needed = judgement.blocks_to_settle ? *judgement.blocks_to_settle : INFINITY;
      // The estimate is doubled, because by itself it would be enough only half of the time.
      lengthening = std::max(
          lengthening, 2 * needed / static_cast<double>(std::max<std::size_t>(measurement.ratios.size(), 1)));
    }
  }
  if (lengthening == 0) return {};
  // A few blocks are too little data to estimate how many are needed. These numbers settle most comparisons.
  // A program needs fewer, because its blocks are longer and vary less.
  constexpr double kAmpleBlocks = 100, kAmpleBlocksOfAProgram = 30;
  if (std::ranges::any_of(all, &Judgement::too_few_blocks))
    lengthening =
        std::max(2.0, (comparison.rows.front().find(kCpuTime) ? kAmpleBlocksOfAProgram : kAmpleBlocks) /
                          comparison.blocks);
  const auto rounded_up = [](double amount) { return std::ceil(amount / 10) * 10; };
  const double blocks = rounded_up(lengthening * comparison.blocks);
  if (blocks <= std::max(kAmpleBlocks, std::min<double>(kMostLengthening * comparison.blocks, kMaxBlocks))) {
    if (!comparison.budget_seconds) return {Advice::Kind::blocks, blocks};
    // A workload with an open verdict has spent its whole budget, or more if one block took longer.
    const double spent =
        std::max(*comparison.budget_seconds,
                 comparison.elapsed_seconds / static_cast<double>(comparison.workloads().size()));
    return {Advice::Kind::budget_seconds, rounded_up(lengthening * spent)};
  }
  // Looks for a wider margin that settles every verdict without hiding a proven slowdown. It leaves some
  // room, because the intervals will move a little in another run.
  for (int wider = static_cast<int>(comparison.margin * 100) + 1; wider <= kWidestMarginPercent; ++wider) {
    const double edge = 1 + wider / 100.0;
    const auto is_clear = [&](const Judgement& each) {
      const double room = (each.high - each.low) / 2;
      const bool inside = each.high + room < edge && each.low - room > 1 / edge;
      return each.low - room > edge || each.high + room < 1 / edge ||
             (inside && each.verdict != Verdict::slower);
    };
    if (std::ranges::all_of(all, is_clear)) return {Advice::Kind::margin_percent, static_cast<double>(wider)};
  }
  return {};
}

}  // namespace impel
