// Which side of one workload to choose.
#pragma once

#include <span>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

// The facts about a side that choose() needs.
struct Candidate {
  const Row* row = nullptr;
  bool is_reference = false;  // see reference_among()
  bool exceeds_baseline = false;
  bool fails_on_time = false;  // under --fail-if-slower or --fail-if-unsettled
  // The measure that says most about its time: the cost, unless only the throughput shows a difference. Null
  // if it shares neither with the first side.
  const Measurement* time = nullptr;
  Judgement judgement{.verdict = Verdict::same};  // of that measure; the first side is the same as itself
  const Measurement* slower_measure = nullptr;    // any that is shown to be slower, `time` if that is

  [[nodiscard]] bool fails() const { return !row->passed() || exceeds_baseline; }
  [[nodiscard]] bool is_comparable() const { return !fails() && !row->did_other_work; }
  [[nodiscard]] bool contends() const { return is_comparable() && !fails_on_time; }
  [[nodiscard]] bool is(Verdict verdict) const { return is_comparable() && judgement.verdict == verdict; }
};

[[nodiscard]] std::vector<Candidate> candidates_of(std::span<const Row> sides);

[[nodiscard]] const Candidate& reference_candidate(std::span<const Candidate> sides);

// Whether a replay's difference, however large per lookup, is under about 5% of the recorded program's time.
[[nodiscard]] bool is_little_for_the_program(const Row& row);

// Null if the choice does not matter, if nothing is known yet, or if there is nothing to choose between.
[[nodiscard]] const Candidate* choose(std::span<const Candidate> sides, bool timed);

// Whether a side is a good trade-off. It must fail nothing and not be shown to be slower than the chosen
// side. And no other such side may have fewer misses, probes or bytes while being no worse in the other
// counts or in time.
[[nodiscard]] bool is_best(const Candidate& side, std::span<const Candidate> sides, const Candidate* chosen,
                           double margin);

}  // namespace impel
