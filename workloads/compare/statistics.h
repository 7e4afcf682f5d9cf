// Verdicts on paired timings. They rest on counting the ratios above a value and those below it, and assume
// no normal distribution.
//
// A cell of a table is slower if the median of its ratios, one a block, is shown to exceed 1 + margin. It is
// faster if that is shown to be under the reciprocal, and the same if it is shown to lie between.
#pragma once

#include <span>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

inline constexpr unsigned kMaxBlocks = 10'000;

// The median and quartiles; zeros if there are no values.
[[nodiscard]] Quartiles quartiles_of(std::vector<double> values);

// The fewest blocks with which a table of `verdicts` cells can reach any verdict.
[[nodiscard]] unsigned blocks_needed(std::size_t verdicts, double alpha);

// For a number of blocks that was fixed beforehand: the sign test, with Holm's correction at level `alpha`.
// No cell may be empty.
[[nodiscard]] std::vector<Judgement> judge(std::span<const std::vector<double>> cells, double margin,
                                           double alpha);

// For a cell that is judged after every block, and may stop at any of them. The chance that any of its
// intervals ever misses the median is at most `level`. Set `is_last_look` only when time has run out, never
// because of the ratios.
[[nodiscard]] Judgement judge_as_it_runs(std::vector<double> ratios, double margin, double level,
                                         bool is_last_look);

// In place of that last look, for a measure that has no steps and no heavy tail. The ratio is the median of
// the geometric means of every two blocks (Hodges and Lehmann's estimate), and the test is Wilcoxon's
// signed-rank test. Its interval is about a quarter narrower. It is exact if the logarithms of the ratios are
// symmetric, as they are between equal sides, and close otherwise.
[[nodiscard]] Judgement judge_by_ranks(const std::vector<double>& ratios, double margin, double level);

}  // namespace impel
