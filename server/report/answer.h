// Explains the choice made by workloads/compare/decision.h, in sentences for a reader who is new to Impel.
#pragma once

#include <string>
#include <vector>

#include "workloads/compare/decision.h"

namespace impel {

// The `workload` of the last answer, when there are several.
inline constexpr char kAllWorkloads[] = "all workloads";

[[nodiscard]] std::vector<Answer> answers_of(const Comparison& comparison, const Decision& decision,
                                             const GateSettings& gates);

// One sentence, or none.
[[nodiscard]] std::string advice_in_words(const Advice& advice);

// "misses rose from 20 to 40 (+100.00%)"
[[nodiscard]] std::string describe_finding(const BaselineFinding& finding);

}  // namespace impel
