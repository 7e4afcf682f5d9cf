// What `impel ramp` finds: for each side, its steps and the load that it sustains. docs/ramps.md describes
// the JSON.
#pragma once

#include "workloads/compare/comparison.h"

namespace impel {

inline constexpr int kRampFormat = 1;
// In place of a role: the load is then a number of senders.
inline constexpr char kThreadsRole[] = "threads";

// If other work takes more of the cores than this, a limit says little about the runtime.
inline constexpr double kMostOtherLoad = 0.25;

struct Percentiles {
  double p50_ns = 0, p90_ns = 0, p99_ns = 0, p999_ns = 0;
};
BOOST_DESCRIBE_STRUCT(Percentiles, (), (p50_ns, p90_ns, p99_ns, p999_ns))

// One side under one load.
struct RampStep {
  // Operations per second, of all the role's threads together. For kThreadsRole: the senders, and their
  // throughput over that of one.
  double offered = 0;
  double achieved = 0;
  std::optional<double> least_achieved;  // in any try that fell behind; the rest is of the best try
  bool kept_up = false;
  bool has_wrong_answers = false;
  std::vector<std::string> missed_thresholds;  // by key
  std::optional<double> sends_per_second;      // these two are the senders'
  std::optional<Percentiles> latency;
  std::optional<Percentiles> role_latency;     // from when each operation should have started
  std::optional<double> runtime_share;         // of the role's time, as far as that is known
  std::optional<std::uint64_t> misses;         // in the step and its warm-up
  std::optional<std::uint64_t> retired_bytes;  // the most that were seen waiting to be freed
  double seconds = 0;
  bool threads_outnumber_cores = false;
  unsigned repeats = 0;  // how often it was run again

  [[nodiscard]] bool passed() const { return kept_up && !has_wrong_answers && missed_thresholds.empty(); }
};
BOOST_DESCRIBE_STRUCT(RampStep, (),
                      (offered, achieved, least_achieved, kept_up, has_wrong_answers, missed_thresholds,
                       sends_per_second, latency, role_latency, runtime_share, misses, retired_bytes, seconds,
                       threads_outnumber_cores, repeats))

// What stopped a side. `not_reached`: it passed the highest step. `unsupported`: it lacks the role.
BOOST_DEFINE_ENUM_CLASS(RampLimit, not_reached, runtime, threshold, harness, machine, unsupported,
                        wrong_answers)

struct RampRow : RowIdentity {
  std::vector<RampStep> steps;      // from the lowest load
  std::optional<double> sustained;  // 0 if no step passed; nothing if it has no steps, or answered wrongly
  RampLimit limit = RampLimit::not_reached;
  std::uint64_t violations = 0;
  std::vector<std::string> failures;  // the first few wrong answers
  std::vector<Limitation>
      limitations;     // the roles that it skipped or emulated, and the thresholds that were not measured
  std::string answer;  // server/report writes it

  // The highest step that passed, and the one above that. Either may be null.
  [[nodiscard]] const RampStep* best_step() const;
  [[nodiscard]] const RampStep* limiting_step() const;
  [[nodiscard]] bool takes_part() const { return limit != RampLimit::unsupported && violations == 0; }
};
BOOST_DESCRIBE_STRUCT(RampRow, (RowIdentity),
                      (steps, sustained, limit, violations, failures, limitations, answer))

struct Ramp {
  std::string workload;
  std::string role;
  std::vector<RampRow> rows;
  bool finished = false;               // otherwise it is still going on, or was cancelled
  std::optional<double> last_offered;  // of the step that ran last
  double budget_seconds = 0;
  double elapsed_seconds = 0;
  std::optional<double> fail_below;
  Machine machine;
  std::optional<double> other_load;  // see OtherLoad
  std::optional<JsonText> options;   // as in a request
  std::optional<JsonText> scenario;
  Origin origin;
  std::string conclusion;  // server/report writes it

  [[nodiscard]] bool fails_gate(const RampRow& row) const {
    return fail_below && row.sustained.value_or(0) < *fail_below;
  }
  [[nodiscard]] bool passed() const {
    return std::ranges::none_of(rows,
                                [&](const RampRow& row) { return row.violations > 0 || fails_gate(row); });
  }
};
BOOST_DESCRIBE_STRUCT(Ramp, (),
                      (workload, role, rows, finished, last_offered, budget_seconds, elapsed_seconds,
                       fail_below, machine, other_load, options, scenario, origin, conclusion))

// Reading throws InputError for a format newer than kRampFormat.
void to_json(nlohmann::json& json, const Ramp& ramp);
void from_json(const nlohmann::json& json, Ramp& ramp);

// Sets what follows from the steps: each row's `sustained` and `limit`, and for kThreadsRole what each step
// achieved.
void judge_steps(Ramp& ramp);

}  // namespace impel
