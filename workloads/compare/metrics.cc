#include "workloads/compare/metrics.h"

#include <algorithm>

namespace impel {
namespace {

// A thread that loses its core does so inside one batch. On a shared machine those few batches hold most of
// the noise, and sometimes most of the time.
constexpr double kShareOfBatchesKept = 0.95;

double mean_of_the_fastest_ns(const Histogram& histogram) {
  const double kept = kShareOfBatchesKept * static_cast<double>(histogram.count());
  double left = kept;
  double picoseconds = 0;
  for (const auto& [bucket, count] : histogram.buckets()) {
    const double taken = std::min(left, static_cast<double>(count));
    picoseconds +=
        taken * static_cast<double>(Histogram::lower_edge(bucket) + Histogram::lower_edge(bucket + 1)) / 2;
    left -= taken;
  }
  return picoseconds / kept / 1000;
}

}  // namespace

std::optional<double> Metric::nanoseconds(const Result& result) const {
  const Histogram& histogram = result.timings[instrument];
  if (histogram.empty()) return std::nullopt;
  if (quantile) return 1e9 * histogram.quantile(*quantile);
  // From cold, the slow batches are the misses, which such a run is there to show.
  return result.passes ? 1e9 * histogram.mean() : mean_of_the_fastest_ns(histogram);
}

}  // namespace impel
