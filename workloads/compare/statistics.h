// Verdicts on paired timings. Nothing here assumes a distribution: all of it rests on the sign test.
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

// Judges each cell of a table from its ratios, one a block, with Holm's correction at level `alpha`. A cell
// is slower if its median is shown to exceed 1 + margin, faster if it is shown to be under the reciprocal,
// and the same if it is shown to lie between. No cell may be empty.
[[nodiscard]] std::vector<Judgement> judge(std::span<const std::vector<double>> cells, double margin,
                                           double alpha);

}  // namespace impel
