#include "server/service/metrics.h"

#include <chrono>
#include <functional>
#include <limits>
#include <span>

namespace impel {
namespace {

using prometheus::MetricType;

// The buckets are about 10% wide over the range of cache hits, so that two policies rarely share one.
constexpr double kCostNanoseconds[] = {0.5,  1,  1.25, 1.5, 1.75, 2,   2.25, 2.5, 2.75, 3,   3.25, 3.5,
                                       3.75, 4,  4.25, 4.5, 5,    5.5, 6,    6.5, 7,    8,   9,    10,
                                       11,   12, 14,   16,  18,   20,  22,   25,  28,   32,  36,   40,
                                       45,   50, 60,   75,  100,  150, 250,  500, 1e3,  1e4, 1e5};
constexpr double kLatencyNanoseconds[] = {5,   10,  12,  14,    16,  18,  20,  22,  25,  28,  32,  36,
                                          40,  45,  50,  55,    65,  75,  85,  100, 125, 150, 200, 300,
                                          500, 750, 1e3, 2.5e3, 5e3, 1e4, 1e5, 1e6, 1e7, 1e8};
constexpr double kChangeNanoseconds[] = {25,  50,    100, 250, 500,   1e3, 2.5e3, 5e3,   1e4, 2.5e4, 5e4,
                                         1e5, 2.5e5, 5e5, 1e6, 2.5e6, 5e6, 1e7,   2.5e7, 1e8, 1e9,   1e10};

struct HistogramFamily {
  const char* name;
  const char* help;
  Instrument instrument;
  std::span<const double> nanoseconds;
  bool from_the_start = false;  // otherwise it appears with its first value
};

constexpr HistogramFamily kHistograms[] = {
    {"impel_msgsend_cost_seconds", "Mean time of a send in a batch that was timed whole.", Instrument::cost,
     kCostNanoseconds, true},
    {"impel_msgsend_latency_seconds",
     "Time of single sends, sampled at random, with the timer's floor included.", Instrument::latency,
     kLatencyNanoseconds, true},
    {"impel_msgsend_paced_latency_seconds", "Time from when a paced send should have started until it ended.",
     Instrument::paced_latency, kChangeNanoseconds},
    {"impel_attach_latency_seconds", "Time to attach categories.", Instrument::attach, kChangeNanoseconds,
     true},
    {"impel_swizzle_latency_seconds", "Time to replace or exchange a method.", Instrument::swizzle,
     kChangeNanoseconds},
    {"impel_association_read_latency_seconds", "Time to read an associated object.",
     Instrument::association_read, kChangeNanoseconds},
    {"impel_association_write_latency_seconds", "Time to set an associated object.",
     Instrument::association_write, kChangeNanoseconds, true},
    {"impel_class_lifecycle_latency_seconds", "Time to create, use and dispose of a class.",
     Instrument::class_lifecycle, kChangeNanoseconds},
    {"impel_weak_latency_seconds", "Time to store, load and destroy a weak reference.", Instrument::weak,
     kChangeNanoseconds},
    {"impel_synchronized_latency_seconds", "Time to enter and leave an object's lock.",
     Instrument::synchronized, kChangeNanoseconds},
    {"impel_grace_period_latency_seconds", "Time from a table's retirement until its batch could be freed.",
     Instrument::grace_period, kChangeNanoseconds, true},
};

constexpr CounterFamily<Counts> kCounters[] = {
    {"impel_sends_total", "Messages sent.", &Counts::sends},
    {"impel_violations_total", "Wrong answers from the runtime.", &Counts::violations},
    {"impel_attaches_total", "Categories attached.", &Counts::attaches},
    {"impel_swizzles_total", "Methods replaced or exchanged.", &Counts::swizzles},
    {"impel_association_operations_total", "Associated objects read or set.", &Counts::association_ops},
    {"impel_classes_created_total", "Classes created during runs.", &Counts::classes_created},
    {"impel_classes_disposed_total", "Classes disposed of.", &Counts::classes_disposed},
    {"impel_weak_operations_total", "Operations on weak references.", &Counts::weak_ops},
    {"impel_synchronized_operations_total", "Object locks entered and left.", &Counts::synchronized_ops},
};

std::optional<double> when(bool known, double value) { return known ? std::optional{value} : std::nullopt; }

template <Instrument instrument, int percent>
std::optional<double> percentile(const Result& run) {
  return when(!run.timings[instrument].empty(), run.timings[instrument].quantile(percent / 100.0));
}

template <std::uint64_t CacheCounts::* count>
std::optional<double> cache_count(const Result& run) {
  return when(run.cache.has_value(), run.cache.value_or(CacheCounts{}).*count);
}

struct LastRunGauge {
  const char* name;
  const char* help;
  std::function<std::optional<double>(const Result&)> of;
};

const LastRunGauge kLastRunGauges[] = {
    {"impel_last_run_end_timestamp_seconds", "When the last finished run ended.",
     [](const Result&) { return to_seconds(std::chrono::system_clock::now().time_since_epoch()); }},
    {"impel_last_run_passed", "1 if it passed, 0 if it failed.", &Result::passed},
    {"impel_last_run_sends", "Messages that it sent.", [](const Result& run) { return run.counts.sends; }},
    {"impel_last_run_sends_per_second", "Its throughput.", &Result::sends_per_second},
    {"impel_last_run_violations", "Its wrong answers.",
     [](const Result& run) { return run.counts.violations; }},
    {"impel_last_run_cost_median_seconds", "Its median time per send.", percentile<Instrument::cost, 50>},
    {"impel_last_run_cost_p99_seconds", "Its 99th percentile of time per send.",
     percentile<Instrument::cost, 99>},
    {"impel_last_run_latency_median_seconds", "Its median send latency.",
     percentile<Instrument::latency, 50>},
    {"impel_last_run_latency_p99_seconds", "Its 99th percentile of send latency.",
     percentile<Instrument::latency, 99>},
    {"impel_last_run_cache_misses", "Its cache misses.", cache_count<&CacheCounts::misses>},
    {"impel_last_run_cache_bytes", "Size of its cache tables at the end.", cache_count<&CacheCounts::bytes>},
};

}  // namespace

Labels labels_of(const RunRequest& request) {
  Labels labels{{"scenario", request.workload.name},
                {"digest", request.workload.digest},
                {"runtime", request.runtime.name}};
  for (const RuntimeOption& option : kRuntimeOptions)
    labels.push_back({option.key, request.options.*option.value});
  labels.push_back({"threads", std::to_string(request.threads.value_or(1))});
  return labels;
}

prometheus::ClientMetric plain_metric(double value, Labels labels) {
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

prometheus::ClientMetric histogram_metric(const Histogram& histogram, std::span<const double> nanoseconds,
                                          const Labels& labels) {
  std::vector<double> bounds;
  for (double bound : nanoseconds) bounds.push_back(bound / 1e9);
  const std::vector<std::uint64_t> counts = histogram.counts_by_bounds(bounds);
  bounds.push_back(std::numeric_limits<double>::infinity());

  prometheus::ClientMetric metric{labels};
  metric.histogram.sample_sum = histogram.sum();
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    metric.histogram.sample_count += counts[i];
    metric.histogram.bucket.push_back({metric.histogram.sample_count, bounds[i]});
  }
  return metric;
}

Series::Series(const RunRequest& request) : labels_(labels_of(request)) {
  if (request.options.policy != kNoChoice) cache_.emplace();
}

void Series::add(const Sample& sample) {
  counts_ += sample.counts;
  timings_ += sample.timings;
  if (cache_ && sample.cache) *cache_ += *sample.cache;
  resident_bytes_ = sample.resident_bytes;
  if (sample.timer_floor_ns > 0) timer_floor_seconds_ = sample.timer_floor_ns / 1e9;
}

void Series::end_run(const std::optional<Result>& result) {
  active_ = false;
  resident_bytes_ = 0;
  if (cache_) cache_->bytes = cache_->retired_bytes = 0;
  if (!result) return;
  last_run_.clear();
  for (const auto& gauge : kLastRunGauges) last_run_.push_back(gauge.of(*result));
}

std::vector<prometheus::MetricFamily> Series::collect() const {
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](MetricType type, const char* name, const char* help, std::optional<double> value) {
    families.push_back({name, help, type});
    if (value) families.back().metric.push_back(plain_metric(*value, labels_));
  };
  const auto gauge = [&](const char* name, const char* help, std::optional<double> value) {
    add(MetricType::Gauge, name, help, value);
  };
  const bool cached = cache_.has_value();
  const CacheCounts cache = cache_.value_or(CacheCounts{});

  for (const auto& [name, help, total] : kCounters) add(MetricType::Counter, name, help, counts_.*total);
  for (const auto& [name, help, total] : kCacheCounters)
    add(MetricType::Counter, name, help, when(cached, cache.*total));
  for (const auto& [name, help, instrument, bounds, from_the_start] : kHistograms) {
    families.push_back({name, help, MetricType::Histogram});
    const bool applies = cached || instrument != Instrument::grace_period;
    if ((from_the_start && applies) || !timings_[instrument].empty()) {
      families.back().metric.push_back(histogram_metric(timings_[instrument], bounds, labels_));
    }
  }

  gauge("impel_run_active", "1 while a run with these labels is going on.", active_);
  gauge("impel_cache_live_bytes", "Size of the cache tables in use.", when(cached, cache.bytes));
  gauge("impel_cache_retired_bytes", "Size of the retired tables not yet freed.",
        when(cached, cache.retired_bytes));
  gauge("impel_worker_resident_bytes", "Resident memory of the worker.", resident_bytes_);
  gauge("impel_timer_floor_seconds", "Median time measured for doing nothing.", timer_floor_seconds_);

  for (std::size_t i = 0; i < std::size(kLastRunGauges); ++i) {
    gauge(kLastRunGauges[i].name, kLastRunGauges[i].help, last_run_.empty() ? std::nullopt : last_run_[i]);
  }
  return families;
}

}  // namespace impel
