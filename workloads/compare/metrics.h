// The timings that a comparison judges. Each is one number from one run.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "workloads/input/units.h"
#include "workloads/model/sample.h"

namespace impel {

inline constexpr char kCost[] = "cost";
inline constexpr char kThroughput[] = "throughput";
// A program's. Its memory is in bytes.
inline constexpr char kCpuTime[] = "cpu_time";
inline constexpr char kWallTime[] = "wall_time";
inline constexpr char kPeakMemory[] = "peak_memory";
// A run also gives these two, which are shown and not judged.
inline constexpr char kHarness[] = "harness";
inline constexpr char kRuntimeBytes[] = "runtime_bytes";

struct Metric {
  const char* name;
  const char* title;
  const char* phrase;  // completes "takes 5% more time"
  // For a quantile of single operations, which is no finer than the timer's step. The others are means.
  std::optional<Instrument> instrument;
  double quantile = 0.5;
};

inline constexpr std::array kMetrics{
    Metric{kCost, "cost a send", "a send"},
    Metric{"latency_p99", "p99 latency", "over its slowest sends", Instrument::latency, 0.99},
    Metric{"paced_latency_p99", "p99 paced latency", "over its most delayed sends", Instrument::paced_latency,
           0.99},
    Metric{"attach", "attach", "to attach a category", Instrument::attach},
    Metric{"swizzle", "swizzle", "to swizzle a method", Instrument::swizzle},
    Metric{"association_read", "association read", "to read an associated object",
           Instrument::association_read},
    Metric{"association_write", "association write", "to set an associated object",
           Instrument::association_write},
    Metric{"class_lifecycle", "class life cycle", "to make and dispose of a class",
           Instrument::class_lifecycle},
    Metric{"weak", "weak reference", "over a weak reference", Instrument::weak},
    Metric{"synchronized", "@synchronized", "over @synchronized", Instrument::synchronized},
    Metric{kThroughput, "throughput", "a send, stalls included,"},
    Metric{kCpuTime, "CPU time", "a run"},
    Metric{kWallTime, "wall time", "from start to end"},
    Metric{kPeakMemory, "peak memory", ""},
    Metric{"per_op", "time an operation", "an operation"},  // these two are a microbenchmark's
    Metric{"bytes", "memory", ""},
};

// Otherwise it is a time, in nanoseconds.
inline bool is_in_bytes(std::string_view metric) { return metric == kPeakMemory || metric == "bytes"; }

// Null for a name that a later version may have written.
inline const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

inline std::string metric_title(std::string_view name) {
  return std::string{find_metric(name) ? find_metric(name)->title : name};
}

// A program's measures keep to one unit, so that close values can be told apart.
inline std::string format_value(std::string_view metric, double value) {
  if (is_in_bytes(metric)) return format_kilobytes(value);
  return metric == kCpuTime || metric == kWallTime ? format_milliseconds(value * 1e-9)
                                                   : format_time(value * 1e-9);
}

}  // namespace impel
