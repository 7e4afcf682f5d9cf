// The timings that a comparison judges. Each is one number from one run.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "workloads/model/sample.h"

namespace impel {

inline constexpr char kCost[] = "cost";
inline constexpr char kThroughput[] = "throughput";
// The measures of a program. Its memory is in bytes.
inline constexpr char kCpuTime[] = "cpu_time";
inline constexpr char kWallTime[] = "wall_time";
inline constexpr char kPeakMemory[] = "peak_memory";
// A run also gives these two, which are shown and not judged.
inline constexpr char kHarness[] = "harness";
inline constexpr char kRuntimeBytes[] = "runtime_bytes";

struct Metric {
  const char* name;
  // Set for a quantile of single operations, whose resolution is the timer's step. The other measures are
  // means.
  std::optional<Instrument> instrument;
  double quantile = 0.5;
};

// server/report/measures.h has the words for each.
inline constexpr std::array kMetrics{
    Metric{kCost},
    Metric{"latency_p99", Instrument::latency, 0.99},
    Metric{"paced_latency_p99", Instrument::paced_latency, 0.99},
    Metric{"attach", Instrument::attach},
    Metric{"swizzle", Instrument::swizzle},
    Metric{"association_read", Instrument::association_read},
    Metric{"association_write", Instrument::association_write},
    Metric{"class_lifecycle", Instrument::class_lifecycle},
    Metric{"weak", Instrument::weak},
    Metric{"synchronized", Instrument::synchronized},
    Metric{kThroughput},
    Metric{kCpuTime},
    Metric{kWallTime},
    Metric{kPeakMemory},
    Metric{"per_op"},  // these two are a microbenchmark's
    Metric{"bytes"},
};

// Otherwise it is a time, in nanoseconds.
inline bool is_in_bytes(std::string_view metric) { return metric == kPeakMemory || metric == "bytes"; }

// Null for a name that a later version may have written.
inline const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

}  // namespace impel
