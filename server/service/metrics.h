// What Prometheus is told about runs, comparisons and ramps. docs/metrics.md lists the names.
#pragma once

#include <prometheus/metric_family.h>
#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "workloads/model/result.h"
#include "workloads/model/run_request.h"

namespace impel {

struct Comparison;
struct Ramp;

using Labels = std::vector<prometheus::ClientMetric::Label>;

// Runs are added up only if all of these are equal. `request` has been completed.
[[nodiscard]] Labels labels_of(const RunRequest& request);

[[nodiscard]] prometheus::ClientMetric plain_metric(double value, Labels labels = {});

// `nanoseconds` are the buckets' upper bounds.
[[nodiscard]] prometheus::ClientMetric histogram_metric(const Histogram& histogram,
                                                        std::span<const double> nanoseconds,
                                                        const Labels& labels);

template <typename Totals>
struct CounterFamily {
  const char* name;
  const char* help;
  std::uint64_t Totals::* total;
};

inline constexpr CounterFamily<CacheCounts> kCacheCounters[] = {
    {"impel_cache_misses_total", "Sends that searched the method lists.", &CacheCounts::misses},
    {"impel_cache_growths_total", "Cache tables replaced by a larger one.", &CacheCounts::growths},
    {"impel_cache_flushes_total", "Cache tables emptied or trimmed.", &CacheCounts::flushes},
    {"impel_cache_evictions_total", "Cache entries removed one by one.", &CacheCounts::evictions},
    {"impel_cache_tables_retired_total", "Cache tables retired.", &CacheCounts::retired},
    {"impel_cache_tables_freed_total", "Retired cache tables freed.", &CacheCounts::freed},
    {"impel_grace_periods_total", "Grace periods completed.", &CacheCounts::grace_periods},
};

// The totals of all the runs that share one set of labels.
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
  Labels labels_;
  bool active_ = false;
  Counts counts_;
  std::optional<CacheCounts> cache_;
  Timings timings_;
  std::uint64_t resident_bytes_ = 0;
  std::optional<double> timer_floor_seconds_;
  std::vector<std::optional<double>> last_run_;  // a value for each of the gauges of the last run
};

// The metrics of every run so far. One thread reports runs, one at a time, and any thread may scrape.
class RunMetrics {
 public:
  // When there are more than `most_series` sets of labels, the one that has been idle longest is dropped.
  explicit RunMetrics(std::size_t most_series) : most_series_(most_series) {}

  void begin_run(const RunRequest& request);
  void add(const Sample& sample);
  // `result` is there if the run passed or failed.
  void end_run(const std::optional<Result>& result);
  // Takes the place of what earlier comparisons found on its workloads. No run may be in progress.
  void set_comparison(const Comparison& comparison, bool finished);
  // Likewise for each side of a ramp. Only a running one has a current step.
  void set_ramp(const Ramp& ramp, bool is_running);

  // `others`, followed by these metrics, in Prometheus's text format.
  [[nodiscard]] std::string scrape(const std::vector<prometheus::MetricFamily>& others);
  [[nodiscard]] std::uint64_t evictions() const { return evictions_; }

 private:
  struct Entry {
    Series series;
    // The lines of each family, kept until the series changes: a scrape formats only the run in progress.
    std::vector<std::string> text;
    // A comparison's or ramp's gauges are stored with their side's series, so `most_series` bounds them too.
    std::vector<prometheus::MetricFamily> compared;
    std::vector<prometheus::MetricFamily> ramped;
  };

  // Finds or makes the entry of `request`, and makes it the latest.
  Entry& touch(const RunRequest& request);
  void format(Entry& entry);

  const std::size_t most_series_;
  std::atomic<std::uint64_t> evictions_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;           // the latest to have run is last
  std::vector<std::string> headings_;  // each family's HELP and TYPE
};

}  // namespace impel
