#include "cache/miss_causes.h"

#include <bit>
#include <unordered_map>

#include "base/locks.h"
#include "base/shared_counts.h"
#include "cache/table.h"

namespace impel {
namespace {

using shared::MissCause;

template <typename Key, typename Value>
using PoolMap = std::unordered_map<Key, Value, std::hash<Key>, std::equal_to<>,
                                   PoolAllocator<std::pair<const Key, Value>>>;

struct PastAnswer {
  MissCause next_cause = MissCause::kFirstUse;  // if it should miss now
  uint64_t flushes = 0;                         // of its class, when it was cached
};

struct ClassHistory {
  PoolMap<uint32_t, PastAnswer> answers;  // by the selector's key
  uint64_t flushes = 0;
  uint32_t valid = 0;  // the entries that a cache would hold if it never gave one up
  uint32_t slots = 0;  // the fewest that would always have held them

  [[nodiscard]] MissCause cause_of(const PastAnswer& answer) const {
    return is_avoidable(answer.next_cause) && answer.flushes != flushes ? MissCause::kInvalidated
                                                                        : answer.next_cause;
  }
  static bool is_avoidable(MissCause cause) {
    return cause == MissCause::kEvicted || cause == MissCause::kDroppedByGrowth;
  }
};

using ClassHistories = PoolMap<Class, ClassHistory>;

// Each is made at first use, and guarded by the cache lock of the same number.
constinit std::array<ClassHistories*, stripe_count(Rank::kCache)> class_histories{};
constinit std::array<std::atomic<uint64_t>, shared::kMissCauses> misses_by_cause{};
constinit std::atomic<uint64_t> slots_for_every_entry{0};

ClassHistories& histories_beside(Class cls) {
  ClassHistories*& histories = class_histories[stripe_of(Rank::kCache, cls)];
  if (histories == nullptr) histories = pool_new<ClassHistories>(nullptr);
  return *histories;
}

// Null if the class has never missed.
ClassHistory* find_history(Class cls) {
  const auto found = histories_beside(cls).find(cls);
  return found == histories_beside(cls).end() ? nullptr : &found->second;
}

void count_cause(MissCause cause) {
  ++misses_by_cause[static_cast<size_t>(cause)];
  if (sharing.file != nullptr) ++sharing.file->miss_causes[static_cast<size_t>(cause)];
}

}  // namespace

void MissHistory::note_contended_miss() { count_cause(MissCause::kNotCacheable); }

impel_miss_causes MissHistory::totals() {
  const auto total = [](MissCause cause) { return misses_by_cause[static_cast<size_t>(cause)].load(); };
  return {total(MissCause::kFirstUse),     total(MissCause::kDroppedByGrowth),
          total(MissCause::kEvicted),      total(MissCause::kInvalidated),
          total(MissCause::kNotCacheable), slots_for_every_entry * sizeof(Slot)};
}

void MissHistory::note_miss(const objc_selector& selector, bool was_cached) const {
  ClassHistory& history = histories_beside(cls_)[cls_];
  PastAnswer& answer = history.answers[selector.key];
  const MissCause cause = history.cause_of(answer);
  count_cause(cause);

  // An entry that goes missing, and that nothing else has been noted of, was evicted.
  answer = {was_cached ? MissCause::kEvicted : MissCause::kNotCacheable, history.flushes};
  if (ClassHistory::is_avoidable(cause)) --history.valid;
  if (!was_cached || ++history.valid <= history.slots) return;
  slots_for_every_entry += std::bit_ceil(history.valid) - history.slots;
  history.slots = std::bit_ceil(history.valid);
}

void MissHistory::note_drop() const {
  ClassHistory* history = find_history(cls_);
  if (history == nullptr) return;
  for (Method entry : Table{cls_}.entries()) {
    const auto found = history->answers.find(entry->selector->key);
    if (found != history->answers.end()) found->second.next_cause = MissCause::kDroppedByGrowth;
  }
}

void MissHistory::note_change(std::span<const objc_method> methods) const {
  ClassHistory* history = find_history(cls_);
  if (history == nullptr) return;
  for (const objc_method& method : methods) {
    const auto found = history->answers.find(method.selector->key);
    if (found == history->answers.end() || !ClassHistory::is_avoidable(history->cause_of(found->second)))
      continue;
    found->second.next_cause = MissCause::kInvalidated;
    --history->valid;
  }
}

void MissHistory::note_flush() const {
  if (ClassHistory* history = find_history(cls_)) {
    ++history->flushes;
    history->valid = 0;
  }
}

void MissHistory::forget() const {
  if (const ClassHistory* history = find_history(cls_)) slots_for_every_entry -= history->slots;
  histories_beside(cls_).erase(cls_);
}

}  // namespace impel
