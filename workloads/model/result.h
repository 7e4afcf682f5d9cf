// The document that a run ends with, from the command line and the server alike.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workloads/input/duration.h"
#include "workloads/measure/machine.h"
#include "workloads/model/origin.h"
#include "workloads/model/runtime_options.h"
#include "workloads/model/sample.h"

namespace impel {

inline constexpr int kResultFormat = 1;

// One cache at the end of a run. A metaclass's name starts with "+". The name may be the user's text.
struct ClassUsage {
  std::string name;
  std::uint64_t misses = 0;
  std::uint64_t bytes = 0;
  std::uint64_t entries = 0;
  std::uint64_t slots = 0;
  std::optional<std::uint64_t> probes;  // only in a counts-only run
};
BOOST_DESCRIBE_STRUCT(ClassUsage, (), (name, misses, bytes, entries, slots, probes))

// They add up to the misses. <impel/statistics.h> says what each means.
struct MissCauses {
  std::uint64_t first_use = 0;
  std::uint64_t dropped_by_growth = 0;
  std::uint64_t evicted = 0;
  std::uint64_t invalidated = 0;
  std::uint64_t not_cacheable = 0;

  [[nodiscard]] std::uint64_t unavoidable() const { return first_use + invalidated + not_cacheable; }
};
BOOST_DESCRIBE_STRUCT(MissCauses, (), (first_use, dropped_by_growth, evicted, invalidated, not_cacheable))

// Lower bounds for any policy. A policy is unlikely to reach the first three all at once.
struct LeastCounts {
  std::uint64_t misses = 0;
  std::optional<std::uint64_t> probes;  // one per send
  std::uint64_t bytes = 0;              // one slot per table
  std::optional<std::uint64_t> bytes_for_every_entry;
};
BOOST_DESCRIBE_STRUCT(LeastCounts, (), (misses, probes, bytes, bytes_for_every_entry))

// The breakdown of a counting run's totals.
struct CountDetails {
  std::optional<MissCauses> miss_causes;  // an older build of Impel has neither of these two
  std::optional<LeastCounts> least;
  std::vector<ClassUsage> classes;
};
BOOST_DESCRIBE_STRUCT(CountDetails, (), (miss_causes, least, classes))

// Something that the workload asked for and that the run lacks.
struct Limitation {
  std::string feature;    // a role, such as "associate", or "associate rate", or "cache statistics"
  bool emulated = false;  // otherwise left out
  std::string detail;
  std::optional<double> reached;  // of a rate: the share of its operations that were made

  // True if the limitation changed the work that the run did, and false if it only left something unmeasured.
  [[nodiscard]] bool changes_the_work() const;
  [[nodiscard]] bool is_skipped_role() const { return changes_the_work() && !emulated && !reached; }
};
BOOST_DESCRIBE_STRUCT(Limitation, (), (feature, emulated, detail, reached))

// How well a group of paced threads kept to its rate.
struct Pace {
  std::string role;
  double rate = 0;  // of each thread
  std::uint64_t due = 0;
  std::uint64_t done = 0;

  // Nothing if it reached 95% of its rate.
  [[nodiscard]] std::optional<Limitation> shortfall() const;
};
BOOST_DESCRIBE_STRUCT(Pace, (), (role, rate, due, done))

// A document inside another, which nothing here needs to look into.
struct JsonText {
  std::string text;
};
void to_json(nlohmann::json& json, const JsonText& inner);
void from_json(const nlohmann::json& json, JsonText& inner);

// The KEY of a failure, or of a limitation's feature, that starts with "threshold KEY".
inline std::optional<std::string> threshold_named_in(std::string_view text) {
  constexpr std::string_view kPrefix = "threshold ";
  if (!text.starts_with(kPrefix)) return std::nullopt;
  text.remove_prefix(kPrefix.size());
  return std::string{text.substr(0, text.find(' '))};
}

struct Memory {
  std::uint64_t resident_bytes = 0;  // at the end
  std::uint64_t peak_resident_bytes = 0;
  // Growth in resident memory from just before the first class was made: the runtime's share.
  std::uint64_t runtime_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Memory, (), (resident_bytes, peak_resident_bytes, runtime_bytes))

struct Result {
  std::string workload;
  std::string workload_digest;
  std::string runtime;
  std::string runtime_family;
  std::string runtime_version;
  RuntimeOptions options;
  std::string dispatch;  // how sends were made: "objc_msgSend" or "objc_msg_lookup"
  unsigned threads = 0;  // the senders
  unsigned total_threads = 0;
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> passes;
  std::optional<Duration> duration;  // that was asked for
  bool counts_only = false;
  std::optional<JsonText> scenario;  // with every default filled in

  double setup_seconds = 0;     // building the classes
  double duration_seconds = 0;  // measured, so without the warm-up
  double sends_per_second = 0;  // over that time, all threads together
  Counts counts;
  std::optional<CacheCounts> cache;
  Timings timings;
  Memory memory;
  std::vector<ClassUsage> most_misses;  // at most 10 each, largest first
  std::vector<ClassUsage> most_bytes;
  std::vector<Limitation> limitations;
  std::vector<Pace> paces;
  Machine machine;
  // A sentence for each wrong answer (the first few), missed threshold and role that did no work.
  std::vector<std::string> failures;
  std::optional<CountDetails> details;  // only from a counting run
  Origin origin;

  [[nodiscard]] bool passed() const { return failures.empty(); }
};
BOOST_DESCRIBE_STRUCT(Result, (),
                      (workload, workload_digest, runtime, runtime_family, runtime_version, options, dispatch,
                       threads, total_threads, seed, passes, duration, counts_only, scenario, setup_seconds,
                       duration_seconds, sends_per_second, counts, timings, memory, most_misses, most_bytes,
                       limitations, paces, machine, failures, details, origin))

// What was not measured is null, never 0. Reading throws InputError for a format newer than kResultFormat.
void to_json(nlohmann::json& json, const Result& result);
void from_json(const nlohmann::json& json, Result& result);

}  // namespace impel
