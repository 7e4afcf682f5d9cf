// Advice on how to settle a comparison's inconclusive verdicts: more blocks, more time or a wider margin.
#pragma once

#include "workloads/compare/comparison.h"

namespace impel {

struct Advice {
  // `none` if nothing is open, or if nothing would settle it.
  enum class Kind { none, blocks, budget_seconds, margin_percent };

  Kind kind = Kind::none;
  double amount = 0;
};

[[nodiscard]] Advice advice_on(const Comparison& comparison);

}  // namespace impel
