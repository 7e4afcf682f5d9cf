// Distributions of times. Every histogram has the same buckets, so they merge exactly: a bucket is at most
// 1/64 of its value wide, from a picosecond to over two minutes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <vector>

namespace impel {

using Picoseconds = std::uint64_t;

class Histogram {
 public:
  static constexpr unsigned kPrecisionBits = 6;
  static constexpr unsigned kBuckets = 42 << kPrecisionBits;

  // Values past the last bucket are counted in it.
  static constexpr unsigned bucket_of(Picoseconds value) {
    const unsigned shift = std::bit_width(value >> (kPrecisionBits + 1));
    return std::min((shift << kPrecisionBits) + static_cast<unsigned>(value >> shift), kBuckets - 1);
  }
  // A bucket holds the values from its lower edge up to, but not including, the next bucket's.
  static constexpr Picoseconds lower_edge(unsigned bucket) {
    const unsigned shift = std::max(bucket >> kPrecisionBits, 1U) - 1;
    return Picoseconds{bucket - (shift << kPrecisionBits)} << shift;
  }

  void record(Picoseconds value) { add(bucket_of(value), 1, static_cast<double>(value) * 1e-12); }
  void add(unsigned bucket, std::uint64_t count, double seconds);
  Histogram& operator+=(const Histogram& other);

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  // In seconds; 0 when empty. The sum and the mean come from the values, the rest from the buckets.
  [[nodiscard]] double sum() const { return sum_; }
  [[nodiscard]] double mean() const;
  [[nodiscard]] double quantile(double fraction) const;

  // Regroups by ascending upper bounds, in seconds: one count for each bound, not cumulative, then one for
  // the rest. A bucket goes where its middle lies.
  [[nodiscard]] std::vector<std::uint64_t> counts_by_bounds(std::span<const double> bounds) const;
  // The buckets in use, and their counts.
  [[nodiscard]] const std::map<unsigned, std::uint64_t>& buckets() const { return buckets_; }

 private:
  std::map<unsigned, std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  double sum_ = 0;
};

// {count, mean_ns, min_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns, sum_seconds,
//  buckets: [[lower edge in picoseconds, count], ...]}
void to_json(nlohmann::json& json, const Histogram& histogram);
void from_json(const nlohmann::json& json, Histogram& histogram);

}  // namespace impel
