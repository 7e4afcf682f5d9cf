// What `impel compare` finds: a row for each workload and side.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/compare/program.h"
#include "workloads/model/result.h"
#include "workloads/profile/rises.h"

namespace impel {

inline constexpr int kComparisonFormat = 1;
// The version of the timing method. Raise it when the meaning of the time per send changes. Up to commit
// 5b4e0a6, that time included a mispredicted jump.
inline constexpr unsigned kInstrument = 2;

// Counts from the deterministic pass, which are the same on every run and machine. A program's counts come
// from a separate run and have no probes. Its `sends` is 0 if they were not counted, as in results of version
// 0.2.0.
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
  std::string advice;                        // blocks_to_settle, put into words by server/report
  std::optional<unsigned> blocks_to_settle;  // estimated, if the verdict is inconclusive
  bool too_few_blocks = false;      // true if no verdict was possible; the interval is then only the range
  bool within_timer_steps = false;  // the two are at most two steps of a coarse timer apart

  [[nodiscard]] bool has_interval() const { return !too_few_blocks && !within_timer_steps; }
};
BOOST_DESCRIBE_STRUCT(Judgement, (),
                      (ratio, low, high, confidence, p_value, verdict, advice, blocks_to_settle,
                       too_few_blocks, within_timer_steps))

struct Quartiles {
  double median = 0;
  double lower_quartile = 0;
  double upper_quartile = 0;
};
BOOST_DESCRIBE_STRUCT(Quartiles, (), (median, lower_quartile, upper_quartile))

struct Measurement {
  std::string metric;                            // a name from metrics.h
  std::vector<std::optional<double>> values_ns;  // one per block; none where the run did none of this work
  Quartiles ns;
  std::optional<Judgement> judgement;  // none on the first side, or where that side lacks the metric
  std::vector<double> ratios;          // what it rests on: one for each block that measured both
  // Only for the cost: the time of the same sends through a library that just jumps to the method, and that
  // time as a share of the cost.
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
  bool replayed = false;                        // the workload is a trace
  std::optional<std::uint64_t> recorded_sends;  // in that trace
  bool counts_may_vary = false;                 // they are not from the deterministic pass
  std::optional<std::string> build;             // of the program
};
BOOST_DESCRIBE_STRUCT(RowIdentity, (),
                      (workload, workload_digest, seed, passes, side, runtime, options, threads, replayed,
                       recorded_sends, counts_may_vary, build))

// How a program's output on one side compares with that of the first side that passed.
BOOST_DEFINE_ENUM_CLASS(Output, same, different, varies)

// How a program behaved on one side. It is not saved: server/report adds it to the row's failures and notes.
struct Conduct {
  std::optional<ProgramRun> wrong_ending;  // the first
  std::size_t wrong_timed_runs = 0;        // counted only if the runs alone ended as they should
  std::size_t timed_runs = 0;
  std::optional<Output> standard_output, standard_error;
  std::string output_held_against;  // a side
  bool fails_by_output = false;
  std::set<std::string> left_running, other_runtimes, uncounted;

  [[nodiscard]] bool fails() const { return wrong_ending || fails_by_output; }
};

// How a program used the cores when it had them to itself.
struct CoreUse {
  enum class Kind { mostly_waits, several_cores };

  Kind kind = Kind::mostly_waits;
  double cpu_seconds = 0, wall_seconds = 0, cores = 0;
};

// One class's counts on a side, minus its counts on the first side that has counts.
struct ClassDifference {
  std::string name;
  std::int64_t misses = 0;
  std::int64_t probes = 0;
  std::int64_t bytes = 0;
};
BOOST_DESCRIBE_STRUCT(ClassDifference, (), (name, misses, probes, bytes))

// The details that explain a side's counts.
struct Reasons {
  static constexpr bool kInlineKeys = true;

  std::optional<MissCauses> miss_causes;
  std::optional<LeastCounts> least;
  std::vector<ClassDifference> class_differences;
  MessageCounts messages;                  // a program's hottest
  std::vector<MessageRise> message_rises;  // against the first build
};
BOOST_DESCRIBE_STRUCT(Reasons, (), (miss_causes, least, class_differences, messages, message_rises))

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
  std::optional<Machine> machine;       // only if the comparison was timed on several kinds
  std::vector<Limitation> limitations;  // the roles that it skipped, emulated or fell behind on
  bool did_other_work = false;  // it skipped a role, answered wrongly or failed as a program: no ratios
  std::optional<double> added_seconds;  // an estimate for a trace's program, against the first side
  Conduct conduct;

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
  [[nodiscard]] bool passed() const { return failures.empty() && violations == 0 && !conduct.fails(); }
};
BOOST_DESCRIBE_STRUCT(Row, (RowIdentity),
                      (counts, most_misses, most_bytes, measurements, cost, latency, scaling, violations,
                       failures, skipped_thresholds, notes, runtime_bytes, best, output, reasons, sweep,
                       machine, limitations, did_other_work, added_seconds))

// The side of one workload that the others are compared with: the first that did all the work.
[[nodiscard]] inline const Row& reference_among(std::span<const Row> sides) {
  const auto found = std::ranges::find(sides, false, &Row::did_other_work);
  return found == sides.end() ? sides.front() : *found;
}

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
  std::vector<Row> rows;                 // grouped by workload, each starting with the first side
  std::optional<double> budget_seconds;  // for each workload, if it was to stop once it was settled
  std::optional<Program> program;        // if that is the one workload
  Origin origin;
  std::optional<JsonText> options;            // as in a request
  std::map<std::string, JsonText> scenarios;  // by name, with every default filled in
  std::optional<unsigned> instrument;         // kInstrument, as it was then
  std::optional<double> other_load;           // see OtherLoad
  std::optional<CoreUse> core_use;            // only if it is remarkable; not saved

  // server/report writes these.
  std::vector<Answer> answer;  // for each workload, and then for all of them if there are several
  std::string advice;
  std::vector<std::string> remarks;  // sentences about the program, with which the answer ends
  std::string conclusion;

  // The rows of each workload.
  [[nodiscard]] std::vector<std::span<const Row>> workloads() const {
    std::vector<std::span<const Row>> groups;
    for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
      last = std::find_if(first, rows.end(), [&](const Row& row) { return row.title() != first->title(); });
      groups.emplace_back(first, last);
    }
    return groups;
  }
  // Does not include the gates, which gate.h applies.
  [[nodiscard]] bool passed() const { return std::ranges::all_of(rows, &Row::passed); }
};
BOOST_DESCRIBE_STRUCT(Comparison, (),
                      (blocks, run_seconds, margin, alpha, elapsed_seconds, machine, rows, budget_seconds,
                       answer, advice, program, remarks, origin, options, scenarios, instrument, other_load,
                       conclusion))

// What was not measured is null. Reading throws InputError for a format newer than kComparisonFormat.
void to_json(nlohmann::json& json, const Comparison& comparison);
void from_json(const nlohmann::json& json, Comparison& comparison);

}  // namespace impel
