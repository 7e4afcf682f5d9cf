#include "cache/shared_detail.h"

#include <chrono>
#include <cstring>
#include <string_view>

#include "base/locks.h"
#include "cache/table.h"

namespace impel {
namespace {

// Timing a miss costs about as much as the miss. So a thread aims to time one in each of these intervals, and
// counts that one for all those since the last.
constexpr uint64_t kNanosecondsBetweenTimings = 100'000;
// The stride grows by one for each so many misses, so that those not yet counted are a small part of all.
constexpr uint64_t kMissesForLongerStride = 64;
constexpr uint64_t kLongestMeanStride = 1024;

// Past this many in one process, a class's misses are passed on in batches.
constexpr uint32_t kExactMisses = 1024;
constexpr uint32_t kMissesInBatch = 64;

// The class that last missed under each cache lock, and 1 more than its place among the file's classes.
struct alignas(kCacheLine) LastClass {
  Class cls;
  size_t number;
};
constinit std::array<LastClass, stripe_count(Rank::kCache)> last_classes{};

// The last places are kept for classes that miss often, so that a crowd of others cannot keep them out.
size_t places_open_to(uint32_t misses) {
  return shared::kClasses / 8 * (misses >= 256 ? 8 : misses >= 16 ? 7 : 6);
}

// Returns 1 more than its place, or 0 if there is no room.
size_t new_class_entry(Class cls, uint64_t hash) {
  shared::File& file = *sharing.file;
  if (file.classes_used.load(std::memory_order_relaxed) >= places_open_to(cls->misses)) return 0;
  const uint64_t place = file.classes_used++;
  if (place >= shared::kClasses) return 0;
  shared::ClassEntry& entry = file.classes[place];
  const size_t start = cls->has(kMeta) ? 1 : 0;
  entry.name[0] = '+';
  std::strncpy(&entry.name[start], cls->name, entry.name.size() - start);
  entry.name_hash = hash;
  return place + 1;
}

struct FoundEntry {
  size_t number = 0;
  bool is_new = false;
};

FoundEntry find_class_entry(Class cls) {
  shared::File& file = *sharing.file;
  const uint64_t hash = std::hash<std::string_view>{}(cls->name) + (cls->has(kMeta) ? 1 : 0);
  size_t made = 0;
  for (size_t step = 0; step < file.class_index.size(); ++step) {
    std::atomic<uint16_t>& slot = file.class_index[(hash + step) % file.class_index.size()];
    uint16_t number = slot;
    if (number == 0) {
      if (made == 0) made = new_class_entry(cls, hash);
      if (made == 0 || slot.compare_exchange_strong(number, made)) return {made, true};
    }
    if (number <= shared::kClasses && file.classes[number - 1].name_hash == hash) return {number};
  }
  return {};
}

void raise_to(shared::Word& most, uint64_t value) {
  for (uint64_t old = most; old < value && !most.compare_exchange_weak(old, value);) continue;
}

void share_class(Class cls, uint32_t misses) {
  if (cls->name == nullptr) return;
  LastClass& last = last_classes[stripe_of(Rank::kCache, cls)];
  // A class with its first miss may have the address of one that was disposed of.
  if (last.cls != cls || last.number == 0 || cls->misses == 1) {
    const FoundEntry found = find_class_entry(cls);
    last = {cls, found.number};
    if (found.number == 0) return;
    if (found.is_new) misses = cls->misses;
  }
  shared::ClassEntry& entry = sharing.file->classes[last.number - 1];
  if (const Table table{cls}; !table.is_none()) raise_to(entry.bytes, table.bytes());
  raise_to(entry.entries, cls->cache_state.entries);
  entry.misses += misses;
}

}  // namespace

uint64_t MissTimer::now() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

void MissTimer::record() const {
  ThreadData::MissTimings& timings = thread_data().miss_timings;
  const uint64_t end = now();
  const uint64_t stride = timings.skipped + 1;
  shared::SampledTimes& times = sharing.file->miss_times;
  times.nanoseconds += (end - start_) * stride;
  times.buckets[shared::SampledTimes::bucket_of(end - start_)] += stride;

  timings.misses += stride;
  const uint64_t mean =
      std::clamp<uint64_t>(stride * kNanosecondsBetweenTimings / (end - timings.last_end + 1), 1,
                           std::min(1 + timings.misses / kMissesForLongerStride, kLongestMeanStride));
  // The clock's last digits vary the stride, so that it cannot fall in step with a loop.
  timings.left_to_skip = timings.skipped = end % (2 * mean - 1);
  timings.last_end = end;
}

void share_class_miss(Class cls, bool table_was_replaced) {
  const uint32_t misses = cls->misses <= kExactMisses         ? 1
                          : cls->misses % kMissesInBatch == 0 ? kMissesInBatch
                                                              : 0;
  if (misses != 0 || table_was_replaced) share_class(cls, misses);
}

void share_class_table(Class cls) { share_class(cls, 0); }

}  // namespace impel
