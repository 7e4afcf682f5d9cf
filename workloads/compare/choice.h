// Which side of one workload to choose.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

// A side, as far as choosing it goes.
struct Candidate {
  const Row* row = nullptr;
  std::string failure;  // empty if it failed nothing
  // The measure that says most about its time: the cost, unless only the throughput shows a difference. Null
  // if it shares neither with the first side.
  const Measurement* time = nullptr;
  Judgement judgement{.verdict = Verdict::same};  // of that measure; the first side is the same as itself
  const Measurement* slower_measure = nullptr;    // any that is shown to be slower, `time` if that is

  [[nodiscard]] bool fails() const { return !failure.empty(); }
  [[nodiscard]] bool is(Verdict verdict) const { return !fails() && judgement.verdict == verdict; }
};

[[nodiscard]] std::vector<Candidate> candidates_of(std::span<const Row> sides);

// Null if the choice does not matter, if nothing is known yet, or if all fail.
[[nodiscard]] const Candidate* choose(std::span<const Candidate> sides, bool timed);

// Whether a side is a good trade: it fails nothing, is not shown to be slower than the chosen one, and no
// other such side has fewer misses, probes or bytes without having more of any, or taking more time.
[[nodiscard]] bool is_best(const Candidate& side, std::span<const Candidate> sides, const Candidate* chosen,
                           double margin);

}  // namespace impel
