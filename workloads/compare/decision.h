// The last two steps of a comparison: applying the gates, and choosing a side. The result is plain data,
// which server/report puts into words. docs/comparing.md gives the rules.
#pragma once

#include <optional>
#include <vector>

#include "workloads/compare/advice.h"
#include "workloads/compare/choice.h"
#include "workloads/compare/gate.h"

namespace impel {

struct WorkloadDecision {
  std::vector<Candidate> sides;  // of a timed sweep, only those that were timed again or failed
  const Candidate* chosen = nullptr;
  const Candidate* fell_behind = nullptr;  // would have been chosen, had it kept to the rates as others did
  std::vector<const Row*> best;            // see is_best()
  std::span<const Row> rows;
};

// It points into its comparison's rows and into itself, so it may be moved and not copied.
struct Decision {
  std::vector<GateResult> gates;
  std::vector<WorkloadDecision> workloads;
  const Row* chosen_for_all = nullptr;  // the side's row in the first workload
  Advice advice;
};

[[nodiscard]] Decision decide(const Comparison& comparison, const GateSettings& settings);

}  // namespace impel
