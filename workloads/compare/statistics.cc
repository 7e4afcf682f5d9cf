#include "workloads/compare/statistics.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace impel {
namespace {

using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

double quantile(std::span<const double> sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

// The two-sided sign test: twice the chance that a fair coin agrees with a claim at least this often.
double sign_test(std::size_t agreeing, std::size_t blocks) {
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

// The sign test's p-value is valid only at a number of blocks that was fixed beforehand. This one is valid at
// all of them at once. It is one over a likelihood ratio: of a coin with any bias, all equally likely, to a
// fair one. For a fair coin that ratio is a martingale, so by Ville's inequality the chance that it ever
// reaches 1/p is at most p.
double sequential_test(std::size_t agreeing, std::size_t blocks) {
  if (2 * agreeing <= blocks) return 1;
  const auto n = static_cast<double>(blocks), k = static_cast<double>(agreeing);
  using boost::math::lgamma;
  return std::min(1.0, std::exp(lgamma(n + 2, Policy{}) - lgamma(k + 1, Policy{}) -
                                lgamma(n - k + 1, Policy{}) - n * std::numbers::ln2));
}

// `test` gives the p-value of a claim that so many of the blocks agree with.
Judgement judge_cell(std::vector<double> ratios, double margin, double level, auto test) {
  std::ranges::sort(ratios);
  const std::size_t blocks = ratios.size();
  // The interval is the set of medians that the test does not reject. Its ends are order statistics.
  std::size_t outside = 0;
  while (2 * (outside + 1) < blocks && test(blocks - outside - 1, blocks) <= level) ++outside;
  const Leaning leaning = leaning_of(ratios, margin);
  Judgement judgement{.ratio = quantile(ratios, 0.5),
                      .low = ratios[outside],
                      .high = ratios[blocks - outside - 1],
                      .confidence = 1 - test(blocks - outside, blocks),
                      .p_value = test(leaning.agreeing, blocks),
                      .too_few_blocks = test(blocks, blocks) > level};
  if (judgement.p_value <= level) {
    judgement.verdict = leaning.verdict;
    return judgement;
  }
  const double share = static_cast<double>(leaning.agreeing) / static_cast<double>(blocks);
  for (std::size_t more = blocks / 10 * 10 + 10; more <= kMaxBlocks; more += 10 * (1 + more / 200)) {
    if (test(static_cast<std::size_t>(share * static_cast<double>(more)), more) > level) continue;
    judgement.blocks_to_settle = more;
    return judgement;
  }
  return judgement;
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

  // Holm's method: each verdict relaxes the level for the next cell. After the first inconclusive cell the
  // level stops changing, so the remaining cells are inconclusive too.
  std::size_t unsettled = cells.size();
  for (const auto cell : strongest_first) {
    judgements[cell] = judge_cell(cells[cell], margin, alpha / static_cast<double>(unsettled), sign_test);
    if (judgements[cell].verdict != Verdict::inconclusive) --unsettled;
  }
  return judgements;
}

// Half of the significance level goes to the sequential test after each block, and half to a final test when
// time runs out. That moment does not depend on the ratios, so the more powerful sign test is valid there.
Judgement judge_as_it_runs(std::vector<double> ratios, double margin, double level, bool is_last_look) {
  return judge_cell(std::move(ratios), margin, level, [=](std::size_t agreeing, std::size_t blocks) {
    return std::min(
        {1.0, 2 * sequential_test(agreeing, blocks), is_last_look ? 2 * sign_test(agreeing, blocks) : 1});
  });
}

// Wilcoxon's statistic is the number of pairwise means that lie above a value, so judge_cell() can treat it
// like the sign test's count. The normal approximation overstates small p-values, which is the safe
// direction.
Judgement judge_by_ranks(const std::vector<double>& ratios, double margin, double level) {
  constexpr std::size_t kFewestBlocks = 20, kMostBlocks = 1000;
  const Judgement by_signs = judge_as_it_runs(ratios, margin, level, true);
  if (ratios.size() < kFewestBlocks || ratios.size() > kMostBlocks) return by_signs;
  std::vector<double> means;
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) means.push_back(std::sqrt(ratios[i] * ratios[j]));
  }
  const auto n = static_cast<double>(ratios.size());
  const double deviation = std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
  Judgement judgement =
      judge_cell(std::move(means), margin, level, [=](std::size_t agreeing, std::size_t all) {
        const double excess = static_cast<double>(agreeing) - static_cast<double>(all + 1) / 2;
        return std::min(1.0, 2 * std::erfc(excess / deviation / std::numbers::sqrt2));
      });
  const bool is_open = judgement.verdict == Verdict::inconclusive;
  judgement.blocks_to_settle = is_open ? by_signs.blocks_to_settle : std::nullopt;
  return judgement;
}

}  // namespace impel
