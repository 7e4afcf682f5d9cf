// The timings that a comparison judges. Each is one number from one run.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "workloads/model/sample.h"

namespace impel {

struct Metric {
  const char* name;
  const char* title;
  std::optional<Instrument> instrument;
  // Such a value is one reading of the timer, so it is no finer than the timer's step. The others are means.
  std::optional<double> quantile;
};

inline constexpr std::array kMetrics{
    Metric{"cost", "cost a send", Instrument::cost},
    Metric{"latency_p99", "p99 latency", Instrument::latency, 0.99},
    Metric{"paced_latency_p99", "p99 paced latency", Instrument::paced_latency, 0.99},
    Metric{"attach", "attach", Instrument::attach, 0.5},
    Metric{"swizzle", "swizzle", Instrument::swizzle, 0.5},
    Metric{"association_read", "association read", Instrument::association_read, 0.5},
    Metric{"association_write", "association write", Instrument::association_write, 0.5},
    Metric{"class_lifecycle", "class life cycle", Instrument::class_lifecycle, 0.5},
    Metric{"weak", "weak reference", Instrument::weak, 0.5},
    Metric{"synchronized", "@synchronized", Instrument::synchronized, 0.5},
    Metric{"per_op", "time an operation"},  // these two are a microbenchmark's
    Metric{"bytes", "memory"},
};

// Null for a name that a later version may have written.
inline const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

}  // namespace impel
