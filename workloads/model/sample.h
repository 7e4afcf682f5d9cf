// What a run has done in one interval. A run's samples add up exactly to its result.
#pragma once

#include <array>
#include <boost/describe.hpp>
#include <chrono>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

#include "workloads/measure/histogram.h"

namespace impel {

// Counted from cold, warm-up included, so that hits = sends - misses.
struct Counts {
  static constexpr bool kInlineKeys = true;

  std::uint64_t sends = 0;
  std::uint64_t attaches = 0;
  std::uint64_t swizzles = 0;
  std::uint64_t association_ops = 0;
  std::uint64_t classes_created = 0;
  std::uint64_t classes_disposed = 0;
  std::uint64_t weak_ops = 0;
  std::uint64_t synchronized_ops = 0;
  std::uint64_t violations = 0;

  Counts& operator+=(const Counts& other);
};
BOOST_DESCRIBE_STRUCT(Counts, (),
                      (sends, attaches, swizzles, association_ops, classes_created, classes_disposed,
                       weak_ops, synchronized_ops, violations))

struct CacheCounts {
  std::uint64_t misses = 0;
  std::uint64_t growths = 0;
  std::uint64_t flushes = 0;
  std::uint64_t evictions = 0;
  std::uint64_t retired = 0;  // tables replaced
  std::uint64_t freed = 0;
  std::uint64_t grace_periods = 0;
  std::array<std::uint64_t, 8> probe_lengths{};  // fills that are found in 1, 2, ..., 8 or more probes
  std::uint64_t probes = 0;                      // that sends made; only in a counts-only run
  // These are levels at the end of the interval. Adding two samples keeps the later sample's values.
  std::uint64_t tables = 0;
  std::uint64_t bytes = 0;
  std::uint64_t retired_bytes = 0;

  CacheCounts& operator+=(const CacheCounts& later);
};
BOOST_DESCRIBE_STRUCT(CacheCounts, (),
                      (misses, growths, flushes, evictions, retired, freed, grace_periods, probe_lengths,
                       probes, tables, bytes, retired_bytes))

enum class Instrument {
  cost,           // a batch of sends timed whole, divided by its length
  latency,        // one send, timer included
  paced_latency,  // one send, from when it should have started
  attach,
  swizzle,
  association_read,
  association_write,
  class_lifecycle,  // creating a class, using it and disposing of it
  weak,             // a weak reference stored, loaded and destroyed
  synchronized,     // a lock entered and left
  grace_period,
};
inline constexpr std::array<std::string_view, 11> kInstrumentNames{
    "cost",    "latency",          "paced_latency",     "attach",
    "swizzle", "association_read", "association_write", "class_lifecycle",
    "weak",    "synchronized",     "grace_period"};

// Nothing is timed during the warm-up.
struct Timings {
  std::array<Histogram, kInstrumentNames.size()> histograms;

  Histogram& operator[](Instrument instrument) { return histograms[static_cast<std::size_t>(instrument)]; }
  const Histogram& operator[](Instrument instrument) const {
    return histograms[static_cast<std::size_t>(instrument)];
  }
  Timings& operator+=(const Timings& other);
};

inline constexpr std::chrono::milliseconds kSampleInterval{100};

BOOST_DEFINE_ENUM_CLASS(Phase, setting_up, warming_up, measuring)

struct Sample {
  Phase phase = Phase::setting_up;
  double elapsed_seconds = 0;  // since the worker started
  double interval_seconds = 0;
  double progress = 0;  // from 0 to 1
  Counts counts;
  std::optional<CacheCounts> cache;  // only Impel has statistics; absent while setting up
  Timings timings;
  std::uint64_t resident_bytes = 0;
  double timer_floor_ns = 0;
};
BOOST_DESCRIBE_STRUCT(Sample, (),
                      (phase, elapsed_seconds, interval_seconds, progress, counts, timings, resident_bytes,
                       timer_floor_ns))

// Counts are keys of the object itself, as in a result; `timings` has a key for each instrument in use.
void to_json(nlohmann::json& json, const Sample& sample);
void from_json(const nlohmann::json& json, Sample& sample);

}  // namespace impel
