// The reference count in the word before an object: the count minus one, as libobjc2 keeps it.
// 1. The last release takes it to all ones, and it stays there: the object is deallocating.
// 2. A count that reaches kSaturated stays there, and the object lives for ever.
#pragma once

#include "objects/header.h"

namespace impel {

constexpr uint64_t kSaturated = (uint64_t{1} << 63) - 2;
// Below this, a count is so far from both limits that it needs no compare-and-swap.
constexpr uint64_t kOrdinaryCounts = uint64_t{1} << 62;

inline bool is_deallocating(id object) { return header_of(object)->count.load() > kSaturated; }

// False if the object is deallocating.
inline bool try_increment(id object) {
  std::atomic<uint64_t>& count = header_of(object)->count;
  uint64_t seen = count.load(std::memory_order_relaxed);
  while (seen < kSaturated && !count.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed)) {
  }
  return seen <= kSaturated;
}

// The caller has a reference.
inline void increment(id object) {
  std::atomic<uint64_t>& count = header_of(object)->count;
  if (count.load(std::memory_order_relaxed) < kOrdinaryCounts) [[likely]] {
    count.fetch_add(1, std::memory_order_relaxed);
  } else {
    try_increment(object);
  }
}

// True for the last reference.
[[nodiscard]] inline bool decrement(id object) {
  std::atomic<uint64_t>& count = header_of(object)->count;
  return count.load(std::memory_order_relaxed) < kSaturated && count.fetch_sub(1) == 0;
}

// Neither retained nor released, by message or otherwise.
inline bool is_uncounted(id object) {
  return object == nullptr || tag_of(object) != 0 || class_of(object)->has(kImmortal);
}

// Whether the count is all there is to retaining and releasing this object, which is not an uncounted one.
inline bool runtime_counts(id object) {
  return (class_of(object)->info.load(std::memory_order_relaxed) & (kRuntimeCounts | kBlock)) ==
         kRuntimeCounts;
}

}  // namespace impel
