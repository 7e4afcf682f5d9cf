#include "workloads/measure/histogram.h"

#include <cmath>

#include "workloads/input/json.h"

namespace impel {
namespace {

double seconds_within(unsigned bucket, double fraction) {
  const Picoseconds lowest = Histogram::lower_edge(bucket);
  const Picoseconds highest = Histogram::lower_edge(bucket + 1) - 1;
  return (static_cast<double>(lowest) + fraction * static_cast<double>(highest - lowest)) * 1e-12;
}

double rounded_nanoseconds(double seconds) { return std::round(seconds * 1e12) / 1e3; }

}  // namespace

void Histogram::add(unsigned bucket, std::uint64_t count, double seconds) {
  if (count != 0) buckets_[bucket] += count;
  count_ += count;
  sum_ += seconds;
}

Histogram& Histogram::operator+=(const Histogram& other) {
  for (const auto& [bucket, count] : other.buckets_) add(bucket, count, 0);
  sum_ += other.sum_;
  return *this;
}

double Histogram::mean() const { return empty() ? 0 : sum_ / static_cast<double>(count_); }

double Histogram::quantile(double fraction) const {
  double rank = std::clamp(fraction, 0.0, 1.0) * static_cast<double>(count_);
  for (const auto& [bucket, count] : buckets_) {
    const auto size = static_cast<double>(count);
    if (rank <= size) return seconds_within(bucket, rank / size);
    rank -= size;
  }
  return 0;
}

std::vector<std::uint64_t> Histogram::counts_by_bounds(std::span<const double> bounds) const {
  std::vector<std::uint64_t> counts(bounds.size() + 1);
  for (const auto& [bucket, count] : buckets_) {
    counts[std::ranges::lower_bound(bounds, seconds_within(bucket, 0.5)) - bounds.begin()] += count;
  }
  return counts;
}

void to_json(nlohmann::json& json, const Histogram& histogram) {
  json = {{"count", histogram.count()},
          {"sum_seconds", histogram.sum()},
          {"mean_ns", rounded_nanoseconds(histogram.mean())}};
  for (const auto& [name, fraction] : {std::pair{"min_ns", 0.0},
                                       {"p50_ns", 0.5},
                                       {"p90_ns", 0.9},
                                       {"p99_ns", 0.99},
                                       {"p999_ns", 0.999},
                                       {"max_ns", 1.0}}) {
    json[name] = rounded_nanoseconds(histogram.quantile(fraction));
  }
  auto& buckets = json["buckets"] = nlohmann::json::array();
  for (const auto& [bucket, count] : histogram.buckets()) {
    buckets.push_back({Histogram::lower_edge(bucket), count});
  }
}

void from_json(const nlohmann::json& json, Histogram& histogram) {
  histogram = {};
  for (const auto& [edge, count] :
       value_at<std::vector<std::pair<Picoseconds, std::uint64_t>>>(json, "buckets")) {
    histogram.add(Histogram::bucket_of(edge), count, 0);
  }
  histogram.add(0, 0, value_at<double>(json, "sum_seconds"));
}

}  // namespace impel
