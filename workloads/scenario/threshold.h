// Bounds that a scenario sets on its result. One that is missed fails the run.
#pragma once

#include <string>
#include <vector>

#include "workloads/model/result.h"

namespace impel {

struct Threshold {
  enum class Figure { time, sends_per_second, misses, miss_ratio, cache_bytes, resident_bytes };

  std::string key;  // "min_..." or "max_..."
  Figure figure = Figure::time;
  Instrument instrument = Instrument::cost;  // of a time
  double quantile = 0;                       // of a time; 0 for the mean
  double bound = 0;                          // a time is in seconds
};

// Every threshold that can be set, without its bound.
[[nodiscard]] const std::vector<Threshold>& known_thresholds();

// Adds a failure if the threshold is missed, and a limitation if this run could not measure its figure.
void judge(const Threshold& threshold, Result& result);

}  // namespace impel
