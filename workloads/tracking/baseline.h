// Saved counts, and the exact gate against them.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/compare/gate.h"

namespace impel {

inline constexpr int kBaselineFormat = 1;

struct BaselineRow : RowIdentity {
  ExactCounts counts;
  MessageCounts messages;           // a program's hottest
  std::set<std::string> uncounted;  // programs that it started, in which nothing could be counted
};

// A row is identified by its workload and by the options that affect counts. The runtime's name is left out,
// so that one build can be checked against another build's counts.
[[nodiscard]] std::pair<std::string, std::string> baseline_key(const RowIdentity& row);

using Baseline = std::vector<BaselineRow>;

// Sorted, so that it diffs well. Of several builds of a program, it has the last. Throws InputError if two
// runtimes disagree about a row.
[[nodiscard]] Baseline baseline_of(const Comparison& comparison);
// The same, for saving over `earlier`. Rows that were not run are kept. So is the old value of each count
// that rose within the tolerance, since small rises could otherwise accumulate without limit.
[[nodiscard]] Baseline updated_baseline(const Baseline& earlier, Comparison comparison,
                                        const BaselineCheck& check);

[[nodiscard]] std::string format_baseline(const Baseline& baseline);
// Throws InputError, naming `source` and the place.
[[nodiscard]] Baseline parse_baseline(std::string_view text, const std::string& source);

// The counts that `names` choose, which are none for {"none"}. Throws InputError.
[[nodiscard]] std::vector<std::string> gated_counts(const std::vector<std::string>& names);

// Lists every count that has moved, whether or not it is gated.
[[nodiscard]] BaselineCheck check_baseline(const Comparison& comparison, const Baseline& baseline,
                                           const BaselineGate& gate);
// The same, with the program's first build as the baseline.
[[nodiscard]] BaselineCheck check_against_first_build(const Comparison& comparison, const BaselineGate& gate);

}  // namespace impel
