#include "workloads/scenario/threshold.h"

#include <fmt/format.h>

#include <optional>

namespace impel {
namespace {

using Figure = Threshold::Figure;

std::optional<double> measured(const Threshold& threshold, const Result& result) {
  switch (threshold.figure) {
    case Figure::time: {
      const Histogram& times = result.timings[threshold.instrument];
      if (times.empty()) break;
      return threshold.quantile == 0 ? times.mean() : times.quantile(threshold.quantile);
    }
    case Figure::sends_per_second:
      if (result.counts_only) break;
      return result.sends_per_second;
    case Figure::misses:
      if (!result.cache) break;
      return result.cache->misses;
    case Figure::miss_ratio:
      if (!result.cache || result.counts.sends == 0) break;
      return static_cast<double>(result.cache->misses) / static_cast<double>(result.counts.sends);
    case Figure::cache_bytes:
      if (!result.cache) break;
      return result.cache->bytes;
    case Figure::resident_bytes:
      return result.memory.peak_resident_bytes;
  }
  return std::nullopt;
}

}  // namespace

const std::vector<Threshold>& known_thresholds() {
  static const auto known = [] {
    std::vector<Threshold> all{{"min_sends_per_second", Figure::sends_per_second},
                               {"max_misses", Figure::misses},
                               {"max_miss_ratio", Figure::miss_ratio},
                               {"max_cache_bytes", Figure::cache_bytes},
                               {"max_resident_bytes", Figure::resident_bytes}};
    for (std::size_t i = 0; i < kInstrumentNames.size(); ++i) {
      for (const auto& [statistic, quantile] :
           {std::pair{"mean", 0.0}, {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p999", 0.999}}) {
        all.push_back({fmt::format("max_{}_{}", kInstrumentNames[i], statistic), Figure::time,
                       static_cast<Instrument>(i), quantile});
      }
    }
    return all;
  }();
  return known;
}

void judge(const Threshold& threshold, Result& result) {
  const std::optional<double> value = measured(threshold, result);
  if (!value) {
    result.limitations.push_back({"threshold " + threshold.key, false, "this run did not measure it"});
    return;
  }
  const bool is_minimum = threshold.key.starts_with("min_");
  if (is_minimum ? *value >= threshold.bound : *value <= threshold.bound) return;
  const auto shown = [&](double figure) {
    return threshold.figure == Figure::time ? fmt::format("{:.2f} ns", figure * 1e9)
                                            : fmt::format("{:.12g}", figure);
  };
  result.failures.push_back(fmt::format("threshold {} was missed: {} is {} {}", threshold.key, shown(*value),
                                        is_minimum ? "below" : "above", shown(threshold.bound)));
}

}  // namespace impel
