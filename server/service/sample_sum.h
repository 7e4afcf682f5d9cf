#pragma once

#include "workloads/run/sample.h"

namespace impel {

// Extends `sum` over the interval that follows it.
inline Sample& operator+=(Sample& sum, const Sample& later) {
  Sample merged = later;
  merged.interval_seconds += sum.interval_seconds;
  merged.counts += sum.counts;
  merged.timings += sum.timings;
  if (sum.cache) merged.cache = later.cache ? (*sum.cache += *later.cache) : *sum.cache;
  return sum = std::move(merged);
}

}  // namespace impel
