#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "workloads/measure/histogram.h"

namespace impel {

// The mean of the smallest values, in fixed memory. A histogram alone would round it by up to 0.8%.
class TrimmedMean {
 public:
  void add(Picoseconds value) {
    Bucket& bucket = buckets_[Histogram::bucket_of(value)];
    bucket.count += 1;
    bucket.sum += static_cast<double>(value);
  }

  TrimmedMean& operator+=(const TrimmedMean& other) {
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      buckets_[i].count += other.buckets_[i].count;
      buckets_[i].sum += other.buckets_[i].sum;
    }
    return *this;
  }

  // Of the smallest `share` of the values. Nothing if there are none.
  [[nodiscard]] std::optional<double> nanoseconds(double share) const {
    double kept = 0, sum = 0;
    for (const Bucket& bucket : buckets_) kept += share * bucket.count;
    if (kept == 0) return std::nullopt;
    double left = kept;
    for (const Bucket& bucket : buckets_) {
      const double taken = std::min(left, bucket.count);
      if (taken > 0) sum += bucket.sum * taken / bucket.count;
      left -= taken;
    }
    return sum / kept / 1000;
  }

 private:
  struct Bucket {
    double count = 0;
    double sum = 0;
  };

  std::array<Bucket, Histogram::kBuckets> buckets_;
};

}  // namespace impel
