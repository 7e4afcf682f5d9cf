#include "workloads/compare/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <cmath>
#include <numeric>

namespace impel {
namespace {

double quantile(std::span<const double> sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

// Twice the chance that a fair coin agrees with a claim so often: the claim could have gone either way.
double sign_test(std::size_t agreeing, std::size_t blocks) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::binomial_distribution<double, Policy> coin{static_cast<double>(blocks), 0.5};
  return std::min(1.0, 2 * cdf(coin, static_cast<double>(blocks - agreeing)));
}

// The verdict that most blocks agree with.
struct Leaning {
  Verdict verdict;
  std::size_t agreeing;
};

Leaning leaning_of(std::span<const double> ratios, double margin) {
  const std::size_t above = std::ranges::count_if(ratios, [&](double ratio) { return ratio > 1 + margin; });
  const std::size_t below =
      std::ranges::count_if(ratios, [&](double ratio) { return ratio < 1 / (1 + margin); });
  return std::ranges::max({Leaning{Verdict::same, ratios.size() - std::max(above, below)},
                           Leaning{Verdict::slower, above}, Leaning{Verdict::faster, below}},
                          {}, &Leaning::agreeing);
}

// The order statistics between which the sign test rejects no median at `level`, or else the whole range.
void set_interval(Judgement& judgement, std::span<const double> sorted, double level) {
  const std::size_t blocks = sorted.size();
  std::size_t outside = 0;
  while (2 * (outside + 1) < blocks && sign_test(blocks - outside - 1, blocks) <= level) ++outside;
  judgement.low = sorted[outside];
  judgement.high = sorted[blocks - outside - 1];
  judgement.confidence = 1 - sign_test(blocks - outside, blocks);
}

std::string advice(const Judgement& judgement, Leaning leaning, std::size_t blocks, double level) {
  const double wide_margin = std::max(judgement.high, 1 / judgement.low) - 1;
  const auto by_margin =
      fmt::format("--margin {:.0f}% would make it \"same\"", std::floor(wide_margin * 100) + 1);
  const double share = static_cast<double>(leaning.agreeing) / static_cast<double>(blocks);
  for (std::size_t more = blocks / 10 * 10 + 10; more <= 1000; more += 10) {
    if (sign_test(static_cast<std::size_t>(share * static_cast<double>(more)), more) > level) continue;
    const auto by_blocks =
        fmt::format("at this rate --blocks {} would make it \"{}\"", more, name_of(leaning.verdict));
    return judgement.confidence < 1 - level ? by_blocks : fmt::format("{}, and {}", by_blocks, by_margin);
  }
  return fmt::format("it is so near the margin's edge that more blocks may not help; {}", by_margin);
}

}  // namespace

Quartiles quartiles_of(std::vector<double> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  return {quantile(values, 0.5), quantile(values, 0.25), quantile(values, 0.75)};
}

unsigned blocks_needed(std::size_t verdicts, double alpha) {
  unsigned blocks = 1;
  while (sign_test(blocks, blocks) > alpha / static_cast<double>(verdicts)) ++blocks;
  return blocks;
}

std::vector<Judgement> judge(std::span<const std::vector<double>> cells, double margin, double alpha) {
  std::vector<Judgement> judgements(cells.size());
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    judgements[cell].p_value = sign_test(leaning_of(cells[cell], margin).agreeing, cells[cell].size());
  }
  std::vector<std::size_t> strongest_first(cells.size());
  std::iota(strongest_first.begin(), strongest_first.end(), 0);
  std::ranges::sort(strongest_first, {},
                    [&](std::size_t cell) { return std::pair{judgements[cell].p_value, cell}; });

  // The level eases with each verdict reached. After the first failure it stays, so the rest fail too.
  std::size_t unsettled = cells.size();
  for (const auto cell : strongest_first) {
    auto sorted = cells[cell];
    std::ranges::sort(sorted);
    const double level = alpha / static_cast<double>(unsettled);
    const auto leaning = leaning_of(sorted, margin);
    auto& judgement = judgements[cell];
    judgement.ratio = quantile(sorted, 0.5);
    set_interval(judgement, sorted, level);
    if (judgement.p_value <= level) {
      judgement.verdict = leaning.verdict;
      --unsettled;
    } else {
      judgement.advice = advice(judgement, leaning, sorted.size(), level);
    }
  }
  return judgements;
}

}  // namespace impel
