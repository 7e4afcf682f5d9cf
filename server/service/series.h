// What Prometheus is told about all the runs that share one set of labels.
#pragma once

#include <prometheus/metric_family.h>

#include <optional>
#include <vector>

#include "workloads/run/result.h"
#include "workloads/run/run_request.h"

namespace impel {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// Everything that makes two runs' figures unfit to add up. `request` has been completed.
[[nodiscard]] Labels labels_of(const RunRequest& request);

[[nodiscard]] prometheus::ClientMetric plain_metric(double value, Labels labels = {});

class Series {
 public:
  explicit Series(const RunRequest& request);

  [[nodiscard]] const Labels& labels() const { return labels_; }

  void begin_run() { active_ = true; }
  void add(const Sample& sample);
  void end_run(const std::optional<Result>& result);

  // The same families in the same order for every series. One that does not apply has no metric in it.
  [[nodiscard]] std::vector<prometheus::MetricFamily> collect() const;

 private:
  struct LastRun {
    double ended = 0;
    double passed = 0;
    double sends = 0;
    double sends_per_second = 0;
    double violations = 0;
    std::optional<double> cost_median, cost_p99, latency_median, latency_p99, misses, cache_bytes;
  };

  Labels labels_;
  bool active_ = false;
  Counts counts_;
  std::optional<CacheCounts> cache_;
  Timings timings_;
  std::uint64_t resident_bytes_ = 0;
  std::optional<double> timer_floor_seconds_;
  std::optional<LastRun> last_;
};

}  // namespace impel
