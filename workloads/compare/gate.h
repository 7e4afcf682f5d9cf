// The checks that can fail a comparison, and their outcomes. server/report puts them into words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

// The counts that are gated against a baseline, and the fraction by which they may rise before the gate
// fails.
struct BaselineGate {
  double tolerance = 0;
  std::vector<std::string> counts{"misses", "bytes"};
};

struct BaselineFinding {
  // After the first five, the baseline does not describe the row.
  enum class Kind {
    regression,
    tolerated,
    ungated,
    improvement,
    uncounted,  // one of the two has no count of the sends
    no_row,
    other_workload,
    other_seed,
    other_passes,
    other_sends
  };

  std::size_t row = 0;  // of the comparison
  Kind kind = Kind::no_row;
  std::string subject;  // a count, or the options that have no row
  std::uint64_t saved = 0, now = 0;

  [[nodiscard]] bool is_mismatch() const { return kind >= Kind::no_row; }
};

// What workloads/tracking/baseline.h found.
struct BaselineCheck {
  BaselineGate gate;
  std::size_t rows_unused = 0;  // in the baseline, and not in the comparison
  std::vector<BaselineFinding> findings;
  std::map<std::size_t, std::vector<MessageRise>> rises;  // by row, where the sends rose
  std::optional<std::string> first_build;                 // if that took the place of a file
  // Sends that move to a program in which they cannot be counted would look like an improvement.
  bool counts_other_programs = false;

  [[nodiscard]] std::string standard() const { return first_build.value_or("the baseline"); }
};

struct GateSettings {
  std::optional<BaselineCheck> baseline;
  bool saves_baseline = false;
  bool fail_if_slower = false;
  bool fail_if_unsettled = false;
};

// From best to worst. `skipped`: it could not be evaluated. `unanswered`: the timings were inconclusive.
// `error`: the gate cannot apply to this comparison.
enum class Outcome { passed, skipped, unanswered, failed, error };

struct GateResult {
  enum class Subject {
    correctness,
    threshold,  // that no run measured
    baseline,
    uncounted_sends,
    like_work,
    timing,
    // These are about the whole comparison.
    varying_output,
    unused_baseline_rows,
    lone_side,
    no_ratios,
    too_few_blocks,
    unlike_counts,
    no_counts,
  };

  Subject subject = Subject::correctness;
  Outcome outcome = Outcome::passed;
  std::optional<std::size_t> row;
  std::string key;  // of a threshold or a measure
};

[[nodiscard]] std::vector<GateResult> gate(const Comparison& comparison, const GateSettings& settings);

}  // namespace impel
