// What `impel compare` finds: a row for each workload and side.
#pragma once

#include <algorithm>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/compare/program.h"
#include "workloads/model/result.h"

namespace impel {

inline constexpr int kComparisonFormat = 1;

// From the deterministic pass: the same on every run and machine. A program's are from a run of its own, and
// lack the sends and probes.
struct ExactCounts {
  static constexpr bool kInlineKeys = true;

  std::uint64_t sends = 0;
  std::uint64_t misses = 0;
  std::uint64_t probes = 0;
  std::uint64_t growths = 0;
  std::uint64_t flushes = 0;
  std::uint64_t bytes = 0;

  bool operator==(const ExactCounts&) const = default;
};
BOOST_DESCRIBE_STRUCT(ExactCounts, (), (sends, misses, probes, growths, flushes, bytes))

BOOST_DEFINE_ENUM_CLASS(Verdict, inconclusive, same, faster, slower)
inline const char* name_of(Verdict verdict) { return boost::describe::enum_to_string(verdict, ""); }

// One side's time over the first side's.
struct Judgement {
  double ratio = 1;  // the median over the blocks
  double low = 1;    // an interval for that median
  double high = 1;
  double confidence = 0;  // of the interval, after the correction
  double p_value = 1;     // for the best supported verdict, before the correction
  Verdict verdict = Verdict::inconclusive;
  std::string advice;                        // what would settle an inconclusive verdict
  std::optional<unsigned> blocks_to_settle;  // that is, if the ratios go on as they are
  bool too_few_blocks = false;  // true if no verdict was possible; the interval is then only the range
};
BOOST_DESCRIBE_STRUCT(Judgement, (),
                      (ratio, low, high, confidence, p_value, verdict, advice, blocks_to_settle,
                       too_few_blocks))

struct Quartiles {
  double median = 0;
  double lower_quartile = 0;
  double upper_quartile = 0;
};
BOOST_DESCRIBE_STRUCT(Quartiles, (), (median, lower_quartile, upper_quartile))

struct Measurement {
  std::string metric;                            // a name from metrics.h
  std::vector<std::optional<double>> values_ns;  // one a block; none where the run did none of this work
  Quartiles ns;
  std::optional<Judgement> judgement;  // none on the first side, or where that side lacks the metric
  std::vector<double> ratios;          // what it rests on: one for each block that measured both
  // Of the cost: what the same sends take through a library that only jumps to the method, and that over the
  // cost.
  std::optional<double> harness_ns, harness_share;
  std::string unit = "ns";  // of `values_ns` and `ns`, which hold "bytes" for a measure of memory
};
BOOST_DESCRIBE_STRUCT(Measurement, (),
                      (metric, values_ns, ns, judgement, ratios, harness_ns, harness_share, unit))

struct ScalingPoint {
  unsigned threads = 0;
  Quartiles sends_per_second;
};
BOOST_DESCRIBE_STRUCT(ScalingPoint, (), (threads, sends_per_second))

// One side on one workload.
struct RowIdentity {
  std::string workload;
  std::string workload_digest;
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> passes;
  std::string side;  // a label: what sets this side apart from the others
  std::string runtime;
  RuntimeOptions options;
  unsigned threads = 0;
  bool replayed = false;  // the workload is a trace
};
BOOST_DESCRIBE_STRUCT(RowIdentity, (),
                      (workload, workload_digest, seed, passes, side, runtime, options, threads, replayed))

// What a program printed on one side, beside the first side that passed.
BOOST_DEFINE_ENUM_CLASS(Output, same, different, varies)

// One class's counts on a side, less those on the first side that has counts.
struct ClassDifference {
  std::string name;
  std::int64_t misses = 0;
  std::int64_t probes = 0;
  std::int64_t bytes = 0;
};
BOOST_DESCRIBE_STRUCT(ClassDifference, (), (name, misses, probes, bytes))

// Why a side has the counts that it has.
struct Reasons {
  static constexpr bool kInlineKeys = true;

  std::optional<MissCauses> miss_causes;
  std::optional<LeastCounts> least;
  std::vector<ClassDifference> class_differences;
};
BOOST_DESCRIBE_STRUCT(Reasons, (), (miss_causes, least, class_differences))

BOOST_DEFINE_ENUM_CLASS(SweepStage, counted, timed, timed_again)

struct PlaceInSweep {
  SweepStage stage = SweepStage::counted;  // the last that it reached, and from which its timings are
  bool on_frontier = false;  // no other has fewer misses, probes or bytes without more of another
};
BOOST_DESCRIBE_STRUCT(PlaceInSweep, (), (stage, on_frontier))

struct Row : RowIdentity {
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
  std::optional<double> runtime_bytes;  // the median growth of a timed run's resident memory
  bool best = false;                    // see is_best()
  std::optional<Output> output;         // only a program's, and only if it passed
  Reasons reasons;
  std::optional<PlaceInSweep> sweep;
  std::optional<Machine> machine;  // only if the comparison was timed on several kinds

  // The workload's name, with the machine's if there are several.
  [[nodiscard]] std::string title() const {
    return machine ? workload + " on " + kind_of(*machine) : workload;
  }
  // A sweep times only a few of its sides.
  [[nodiscard]] bool was_left_untimed() const { return sweep && sweep->stage == SweepStage::counted; }
  // Null if no run measured it.
  [[nodiscard]] const Measurement* find(std::string_view metric) const {
    const auto found = std::ranges::find(measurements, metric, &Measurement::metric);
    return found == measurements.end() ? nullptr : &*found;
  }
  // No run gave a wrong answer or missed a threshold.
  [[nodiscard]] bool passed() const { return failures.empty() && violations == 0; }
};
BOOST_DESCRIBE_STRUCT(Row, (RowIdentity),
                      (counts, most_misses, most_bytes, measurements, cost, latency, scaling, violations,
                       failures, skipped_thresholds, notes, runtime_bytes, best, output, reasons, sweep,
                       machine))

struct Answer {
  std::string workload;
  std::optional<std::string> recommended;  // a side; none if the choice does not matter or cannot be made
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Answer, (), (workload, recommended, text))

struct Comparison {
  unsigned blocks = 0;  // the most that a workload had; 0 with --counts-only
  double run_seconds = 0;
  double margin = 0;
  double alpha = 0;
  double elapsed_seconds = 0;
  Machine machine;
  std::vector<Row> rows;                 // a workload after another, each starting with the first side
  std::optional<double> budget_seconds;  // for each workload, if it was to stop once it was settled
  std::vector<Answer> answer;            // for each workload, and then for all of them if there are several
  std::string advice;
  std::optional<Program> program;    // if that is the one workload
  std::vector<std::string> remarks;  // sentences about it, with which the answer ends
  Origin origin;

  // The rows of each workload.
  [[nodiscard]] std::vector<std::span<const Row>> workloads() const {
    std::vector<std::span<const Row>> groups;
    for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
      last = std::find_if(first, rows.end(), [&](const Row& row) { return row.title() != first->title(); });
      groups.emplace_back(first, last);
    }
    return groups;
  }
  // The gates come on top of this, in server/report/report.h.
  [[nodiscard]] bool passed() const { return std::ranges::all_of(rows, &Row::passed); }
};
BOOST_DESCRIBE_STRUCT(Comparison, (),
                      (blocks, run_seconds, margin, alpha, elapsed_seconds, machine, rows, budget_seconds,
                       answer, advice, program, remarks, origin))

// What was not measured is null. Reading throws InputError for a format newer than kComparisonFormat.
void to_json(nlohmann::json& json, const Comparison& comparison);
void from_json(const nlohmann::json& json, Comparison& comparison);

}  // namespace impel
