// The timings that a comparison judges. Each is one number from one run.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "workloads/model/sample.h"

namespace impel {

inline constexpr char kCost[] = "cost";
inline constexpr char kThroughput[] = "throughput";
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
    Metric{"per_op", "time an operation", "an operation"},  // these two are a microbenchmark's
    Metric{"bytes", "memory", ""},
};

// Null for a name that a later version may have written.
inline const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

inline std::string metric_title(std::string_view name) {
  return std::string{find_metric(name) ? find_metric(name)->title : name};
}

}  // namespace impel
