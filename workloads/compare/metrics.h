// The timings that a comparison judges. Each is one number from one run.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "workloads/run/result.h"

namespace impel {

struct Metric {
  std::string_view name;
  std::string_view title;
  Instrument instrument;
  std::optional<double> quantile;  // otherwise a mean of batches

  // Nothing if the run did none of this work. A coarse timer may read zero for work that was done.
  [[nodiscard]] std::optional<double> nanoseconds(const Result& result) const;

  // Such a value is one reading of the timer, so it is no finer than the timer's step.
  [[nodiscard]] bool timed_singly() const { return quantile.has_value(); }
};

inline constexpr std::array kMetrics{
    Metric{"cost", "cost a send", Instrument::cost, std::nullopt},
    Metric{"latency_p99", "p99 latency", Instrument::latency, 0.99},
    Metric{"paced_latency_p99", "p99 paced latency", Instrument::paced_latency, 0.99},
    Metric{"attach", "attach", Instrument::attach, 0.5},
    Metric{"swizzle", "swizzle", Instrument::swizzle, 0.5},
    Metric{"association_read", "association read", Instrument::association_read, 0.5},
    Metric{"association_write", "association write", Instrument::association_write, 0.5},
    Metric{"class_lifecycle", "class life cycle", Instrument::class_lifecycle, 0.5},
    Metric{"weak", "weak reference", Instrument::weak, 0.5},
    Metric{"synchronized", "@synchronized", Instrument::synchronized, 0.5},
};

}  // namespace impel
