// What to choose, in sentences for somebody who has never seen Impel. docs/comparing.md gives the rules.
#pragma once

#include <map>
#include <string>

#include "workloads/compare/comparison.h"

namespace impel {

// The `workload` of the last answer, when there are several.
inline constexpr char kAllWorkloads[] = "all workloads";

// Sets `answer`, `advice` and each row's `best` from the rest of the comparison. `failed_gates` says, by the
// number of a row, why it failed a gate that the comparison does not know of, such as a baseline.
void add_answer(Comparison& comparison, const std::map<std::size_t, std::string>& failed_gates = {});

// One sentence that would settle every open verdict. Empty if none is open, or if nothing would.
[[nodiscard]] std::string advice_on(const Comparison& comparison);

}  // namespace impel
