// Saved counts, and the exact gate against them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

inline constexpr int kBaselineFormat = 1;

struct BaselineRow : RowIdentity {
  ExactCounts counts;
};

// A row is known by its workload and by the options that act on counts. The runtime's name is left out, so
// that one build can be held to another's counts.
[[nodiscard]] std::pair<std::string, std::string> baseline_key(const RowIdentity& row);

using Baseline = std::vector<BaselineRow>;

// Sorted, so that it diffs well. Throws InputError if two builds disagree about a row.
[[nodiscard]] Baseline baseline_of(const Comparison& comparison);

[[nodiscard]] std::string format_baseline(const Baseline& baseline);
// Throws InputError, naming `source` and the place.
[[nodiscard]] Baseline parse_baseline(std::string_view text, const std::string& source);

struct BaselineFinding {
  enum class Kind { regression, tolerated, ungated, improvement, mismatch };

  std::size_t row = 0;  // of the comparison
  Kind kind = Kind::mismatch;
  std::string text;
};

// Which counts may not rise above the baseline's, and by what fraction they may all the same.
struct BaselineGate {
  double tolerance = 0;
  std::vector<std::string> counts{"misses", "bytes"};
};

// The counts that `names` choose, which are none for {"none"}. Throws InputError.
[[nodiscard]] std::vector<std::string> gated_counts(const std::vector<std::string>& names);

struct BaselineCheck {
  BaselineGate gate;
  std::size_t rows_unused = 0;  // in the baseline, and not in the comparison
  std::vector<BaselineFinding> findings;
};

// Lists every count that has moved, whether or not it is gated.
[[nodiscard]] BaselineCheck check_baseline(const Comparison& comparison, const Baseline& baseline,
                                           const BaselineGate& gate);

}  // namespace impel
