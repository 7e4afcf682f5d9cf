// What `impel compare` finds: a row for each workload and side.
#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/run/result.h"

namespace impel {

inline constexpr int kComparisonFormat = 1;

// From the deterministic pass: the same on every run and machine.
struct ExactCounts {
  std::uint64_t sends = 0;
  std::uint64_t misses = 0;
  std::uint64_t probes = 0;
  std::uint64_t growths = 0;
  std::uint64_t flushes = 0;
  std::uint64_t bytes = 0;

  bool operator==(const ExactCounts&) const = default;
};

enum class Verdict { inconclusive, same, faster, slower };
inline constexpr std::array<std::string_view, 4> kVerdictNames{"inconclusive", "same", "faster", "slower"};

// One side's time over the first side's.
struct Judgement {
  double ratio = 1;  // the median over the blocks
  double low = 1;    // an interval for that median
  double high = 1;
  double confidence = 0;  // of the interval, after the correction
  double p_value = 1;     // for the best supported verdict, before the correction
  Verdict verdict = Verdict::inconclusive;
  std::string advice;  // what would settle an inconclusive verdict
};

struct Quartiles {
  double median = 0;
  double low = 0;  // the quartiles
  double high = 0;
};

struct Measurement {
  std::string metric;                            // a name from metrics.h
  std::vector<std::optional<double>> values_ns;  // one a block; none where the run did none of this work
  Quartiles ns;
  std::optional<Judgement> judgement;  // none on the first side, or where that side lacks the metric
};

struct ScalingPoint {
  unsigned threads = 0;
  Quartiles sends_per_second;
};

struct Row {
  std::string workload;
  std::string workload_digest;
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> passes;
  std::string side;  // a label: what sets this side apart from the others
  std::string runtime;
  std::string policy;
  std::string invalidation;
  std::string associations;
  std::string rcu;
  unsigned threads = 0;

  std::optional<ExactCounts> counts;  // none from a runtime without cache statistics
  std::vector<ClassUsage> most_misses;
  std::vector<ClassUsage> most_bytes;

  std::vector<Measurement> measurements;  // none with --counts-only
  Histogram cost;                         // of all blocks together
  Histogram latency;
  std::vector<ScalingPoint> scaling;

  std::uint64_t violations = 0;
  std::vector<std::string> failures;
  std::vector<std::string> skipped_thresholds;  // the keys of those whose figure no run measured
  std::vector<std::string> notes;

  // Null if no run measured it.
  [[nodiscard]] const Measurement* find(std::string_view metric) const;
};

struct Comparison {
  unsigned blocks = 0;  // 0 with --counts-only
  double run_seconds = 0;
  double margin = 0;
  double alpha = 0;
  double elapsed_seconds = 0;
  Machine machine;
  std::vector<Row> rows;  // a workload after another, each starting with the first side

  // No run gave a wrong answer or missed a threshold. The gates are in report/report.h.
  [[nodiscard]] bool passed() const;
};

// What was not measured is null. Reading throws InputError for a format newer than kComparisonFormat.
void to_json(nlohmann::json& json, const Comparison& comparison);
void from_json(const nlohmann::json& json, Comparison& comparison);

}  // namespace impel
