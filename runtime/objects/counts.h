// The reference count in the word before an object: the count minus one, as libobjc2 keeps it.
// 1. The last release sets it to kDeallocating, which is so far from a live count that no retain or release
//    in -dealloc can bring the object back. Between that release's subtraction and its store the count is
//    all ones, which also means deallocating.
// 2. A count that reaches kSaturated is set back to it after every change, and the object lives for ever.
// 3. Retain and release do not read the count before they change it, because a load that follows a locked
//    instruction makes each of them half as slow again.
#pragma once

#include "objects/header.h"

namespace impel {

constexpr uint64_t kSaturated = (uint64_t{1} << 63) - 2;
constexpr uint64_t kDeallocating = uint64_t{0xe} << 60;

constexpr bool means_deallocating(uint64_t count) { return count >= uint64_t{0xc} << 60; }
constexpr bool means_saturated(uint64_t count) { return count >= kSaturated && !means_deallocating(count); }

inline bool is_deallocating(id object) { return means_deallocating(header_of(object)->count.load()); }

// False if the object is deallocating.
inline bool try_increment(id object) {
  std::atomic<uint64_t>& count = header_of(object)->count;
  uint64_t seen = count.load(std::memory_order_relaxed);
  while (seen < kSaturated && !count.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed)) {
  }
  return !means_deallocating(seen);
}

// The caller has a reference.
inline void increment(Header& header) {
  if (means_saturated(header.count.fetch_add(1, std::memory_order_relaxed))) [[unlikely]]
    header.count.store(kSaturated, std::memory_order_relaxed);
}
inline void increment(id object) { increment(*header_of(object)); }

// True for the last reference. Only the second tells a checker.
[[nodiscard]] inline bool decrement(Header& header) {
  const uint64_t before = header.count.fetch_sub(1);
  if (before == 0 || means_saturated(before)) [[unlikely]]
    header.count.store(before == 0 ? kDeallocating : kSaturated, std::memory_order_relaxed);
  return before == 0;
}
[[nodiscard]] inline bool decrement(id object) {
  Header& header = *header_of(object);
  count_will_drop(&header.count);
  if (!decrement(header)) return false;
  happens_after(&header.count);
  return true;
}

// False, with nothing changed, if the caller's is the last reference.
[[nodiscard]] inline bool decrement_unless_last(id object) {
  std::atomic<uint64_t>& count = header_of(object)->count;
  count_will_drop(&count);
  uint64_t seen = count.load(std::memory_order_relaxed);
  while (seen != 0 && seen < kSaturated && !count.compare_exchange_weak(seen, seen - 1)) {
  }
  return seen != 0;
}

// Neither retained nor released, by message or otherwise.
inline bool is_uncounted(id object) {
  return object == nullptr || tag_of(object) != 0 ||
         (rules::kCountsReferences && class_of(object)->has(kImmortal));
}

// Whether the count is all there is to retaining and releasing this object, which is not an uncounted one.
inline bool runtime_counts(id object) {
  return (class_of(object)->info.load(std::memory_order_relaxed) & (kRuntimeCounts | kBlock)) ==
         kRuntimeCounts;
}

}  // namespace impel
