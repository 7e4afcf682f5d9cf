// Tallies that one thread writes, without a lock or an allocation, while another drains them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "workloads/measure/histogram.h"

namespace impel {

// Wraps around, so it must be drained before it has counted to the limit of T.
template <typename T = std::uint64_t>
class Tally {
 public:
  // Pairs with the load in total(). One writer, so no read-modify-write is needed.
  void add(T amount = 1) {
    value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }
  [[nodiscard]] T total() const { return value_.load(std::memory_order_acquire); }

  // What has been added since the last call.
  T drain() {
    const T now = total();
    return now - std::exchange(drained_, now);
  }

 private:
  std::atomic<T> value_ = 0;
  T drained_ = 0;
};

class Recorder {
 public:
  void record(Picoseconds value) {
    sum_.add(value);  // first, so that a drain that finds the value's bucket also finds it in the sum
    buckets_[Histogram::bucket_of(value)].add();
  }

  void drain_into(Histogram& histogram) {
    const std::uint64_t before = histogram.count();
    for (unsigned bucket = 0; bucket < Histogram::kBuckets; ++bucket) {
      if (const std::uint32_t count = buckets_[bucket].drain()) histogram.add(bucket, count, 0);
    }
    if (histogram.count() != before) histogram.add(0, 0, static_cast<double>(sum_.drain()) * 1e-12);
  }

 private:
  Tally<> sum_;
  std::array<Tally<std::uint32_t>, Histogram::kBuckets> buckets_;
};

}  // namespace impel
