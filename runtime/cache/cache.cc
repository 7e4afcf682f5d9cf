// The method cache's protocol. tests/model/cache.pml checks it, and docs/concurrency.md states the guarantee.
//
// Every change to methods takes the next version (classes/version.h). Each class has a stamp, `changed_in`:
// the version of the last change that reached it.
//
// Probe     Inside a read section (rcu/rseq.h or rcu/epoch.h), loads the class's mask and then its slots,
//           finds the slot whose method has the selector's key, and loads that method's implementation.
// Miss      Reads the published version and searches the method lists, skipping any list that is newer.
// Fill      Tries the class's cache lock. Under it, stores the method or its absence (cache/absence.h),
//           unless the class's stamp is newer than the version that was searched.
// Change    Under the writers' lock, links its method lists, marked with the next version. It then stamps
//           each class that inherits them, removes their selectors from that class's cache, and finally
//           publishes the version (classes/change.h).
// Swizzle   Stores the new implementation in the method. Slots point at methods, so no cache is touched. An
//           exchange of two methods needs more steps (classes/swizzle.cc).
// Grow      Under the cache lock, fills a new table, stores its slots and then its mask, and retires the old
//           table (cache/table.h).
// Reclaim   Frees a batch of retired tables after one grace period. The miss or change that completes a batch
//           does this, and it waits for no reader (rcu/reclaim.h).
//
// The stamp prevents the classic fault, in which a miss finds the old method, is preempted, and caches it
// after the change has flushed the cache. It also prevents fills between a change's removals and its
// publication, so a miss during that time answers without caching.
//
// Each of these stores is a release, and the loads that read it are acquires:
// 1. A class's slots, then its mask. A table is filled before it is seen, and a mask is never too large.
// 2. A slot. Whoever finds an entry sees its method, and the removals that came before that fill.
// 3. The head of a class's method lists. A list is whole before it is reachable.
// 4. A method's exchange mark, and the record of the exchange. Whoever sees one method's new implementation
//    sees the other's.
// 5. The published version. A search sees all the lists, stamps and removals of that change.
#include "cache/cache.h"

#include <bit>

#include "base/counters.h"
#include "base/faults.h"
#include "base/pool.h"
#include "cache/miss_causes.h"
#include "cache/policy.h"
#include "cache/shared_detail.h"
#include "cache/table.h"
#include "rcu/epoch.h"
#include "rcu/reclaim.h"

namespace impel {
namespace {

using SharedStripe = shared::CacheStripe;
static_assert(shared::kStripes == stripe_count(Rank::kCache));
static_assert(std::tuple_size_v<decltype(SharedStripe::probe_lengths)> == IMPEL_PROBE_LENGTHS);

void free_table(void* address, size_t bytes, const void* owner) {
  count_freed_table(bytes);
  poison_table(address, bytes);
  pool_free(address, bytes, owner);
}

// With or without the class's cache lock.
void count_miss_of(Class cls) {
  uint32_t misses = cls->misses.load(std::memory_order_relaxed);
  while (misses != UINT32_MAX &&
         !cls->misses.compare_exchange_weak(misses, misses + 1, std::memory_order_relaxed)) {
  }
}

// A class's cache. Whoever uses this holds the class's cache lock.
class LockedCache {
 public:
  explicit LockedCache(Class cls)
      : cls_(cls), state_(cls->cache_state), stripe_(stripe_of(Rank::kCache, cls)) {}

  [[nodiscard]] Table table() const { return Table{cls_}; }

  void count_miss() {
    count(&SharedStripe::misses);
    count_miss_of(cls_);
  }

  void add(Method method) {
    make_room(method->hash);
    const unsigned probed = table().insert(method);
    ++state_.entries;
    const unsigned length = std::min<unsigned>(probed, IMPEL_PROBE_LENGTHS) - 1;
    count_under_lock(
        [&](shared::Counters& set) -> auto& { return set.stripes[stripe_].probe_lengths[length]; }, 1);
  }

  void count_hit(const objc_selector& selector) {
    if (!table().is_watched() || !has_room_to_retire() || !table().bring_home(selector)) return;
    const auto ask = current_policy().policy->after_hit_away;
    const Decision decision = ask != nullptr ? ask(view(selector.hash)) : Decision::add();
    if (decision.action == Decision::Action::kAdd) return watch(decision.watches);
    if (decision.slots > slots()) count(&SharedStripe::growths);
    replace(decision);
    if (sharing.has_detail) share_class_table(cls_);
  }

  void remove(std::span<const objc_method> methods) {
    const uint32_t before = state_.entries;
    for (size_t i = 0; i < methods.size() && state_.entries > 0; ++i) {
      if (table().remove(*methods[i].selector)) --state_.entries;
    }
    if (state_.entries == before) return;
    count(&SharedStripe::evictions, before - state_.entries);
    count(&SharedStripe::flushes);
  }

  void flush() {
    if (state_.entries == 0) return;
    count(&SharedStripe::flushes);
    replace(Decision::drop_entries(slots()));
  }

  // Only this may give the class a smaller table, because nothing sends to a class that is being disposed of.
  void discard() { publish(Table::none()); }

 private:
  [[nodiscard]] uint32_t slots() const { return table().capacity(); }

  void count(shared::Word SharedStripe::* counter, uint64_t amount = 1) const {
    count_under_lock([&](shared::Counters& set) -> auto& { return set.stripes[stripe_].*counter; }, amount);
  }

  [[nodiscard]] CacheView view(uint32_t hash) const {
    return {slots(), state_.entries, state_.times_full, state_.policy_memory, table(), hash};
  }

  void watch(bool on) {
    if (on != table().is_watched()) table().watched(on).publish_in(cls_);
  }

  void make_room(uint32_t hash) {
    const PolicyChoice& choice = current_policy();
    if (table().is_none()) return replace(Decision::drop_entries(choice.parameters.initial));
    if (state_.entries == 0) return;

    const Decision decision = possible(choice.policy->decide(view(hash), choice.parameters));
    if (decision.action == Decision::Action::kAdd) return watch(decision.watches);
    ++state_.times_full;
    if (decision.action == Decision::Action::kEvict) {
      table().evict_near(hash);
      --state_.entries;
      return count(&SharedStripe::evictions);
    }
    if (decision.slots > slots()) {
      count(&SharedStripe::growths);
    } else if (decision.action == Decision::Action::kDrop) {
      count(&SharedStripe::flushes);
    }
    if (decision.action == Decision::Action::kDrop && MissHistory::is_kept()) MissHistory{cls_}.note_drop();
    replace(decision);
  }

  // Whatever a policy asks for, the new entry gets a slot and the table stays within what a probe can
  // address.
  [[nodiscard]] Decision possible(Decision decision) const {
    using enum Decision::Action;
    if (decision.action == kAdd && state_.entries >= slots()) return Decision::evict_one();
    if (decision.action == kAdd || decision.action == kEvict) return decision;
    if (decision.slots > Table::kMostSlots) return Decision::drop_entries(Table::kMostSlots);
    decision.slots = std::max(std::bit_ceil(decision.slots), slots());
    if (state_.entries >= decision.slots) decision.action = kDrop;
    return decision;
  }

  void replace(const Decision& decision) {
    const Table fresh = Table::allocate(decision.slots, decision.seed, cls_);
    count(&SharedStripe::allocated_bytes, fresh.bytes());
    count_new_table(fresh.bytes());
    if (decision.action == Decision::Action::kKeep) {
      table().copy_into(fresh);
    } else {
      state_.entries = 0;
    }
    publish(fresh.watched(decision.watches));
  }

  void publish(Table fresh) {
    const Table old = table();
    fresh.publish_in(cls_);
    if (old.is_none()) return;
    count(&SharedStripe::retired);
    count_retired_table(old.bytes());
    retire({old.address(), old.bytes(), cls_, free_table, true});
  }

  Class cls_;
  CacheState& state_;
  size_t stripe_;
};

void record_miss_under_lock(Class cls, const objc_selector& selector, Method entry, uint64_t version) {
  LockedCache cache{cls};
  const Table before = cache.table();
  if (before.find(selector) != nullptr) return cache.count_hit(selector);
  cache.count_miss();
  const bool current =
      cls->changed_in.load(std::memory_order_relaxed) <= version || has_fault(Fault::kStaleFill);
  const bool is_cached = entry != nullptr && current && has_room_to_retire();
  if (is_cached) cache.add(entry);
  if (MissHistory::is_kept()) MissHistory{cls}.note_miss(selector, is_cached);
  if (sharing.has_detail) share_class_miss(cls, cache.table().address() != before.address());
}

}  // namespace

void record_miss(Class cls, const objc_selector& selector, Method entry, uint64_t version) {
  Lock& lock = lock_for(Rank::kCache, cls);
  while (!lock.try_lock()) {
    if (has_fault(Fault::kMissWaitsForLock)) continue;
    count_contended_miss(stripe_of(Rank::kCache, cls));
    count_miss_of(cls);
    if (MissHistory::is_kept()) MissHistory::note_contended_miss();
    return;
  }
  const Guard guard{lock, std::adopt_lock};
  record_miss_under_lock(cls, selector, entry, version);
}

Cached probe_past_home(Class cls, const objc_selector& selector) {
  const Cached cached = probe_cache(cls, selector, Reach::kWhole);
  Lock& lock = lock_for(Rank::kCache, cls);
  if (cached.entry == nullptr || !lock.try_lock()) return cached;
  LockedCache{cls}.count_hit(selector);
  lock.unlock();
  make_room_to_retire();
  reclaim_if_due();
  return cached;
}

void remove_from_cache(Class cls, std::span<const objc_method> methods, uint64_t version) {
  const Guard guard{lock_for(Rank::kCache, cls)};
  LockedCache cache{cls};
  cls->changed_in.store(version, std::memory_order_release);
  cache.remove(methods);
  if (MissHistory::is_kept()) MissHistory{cls}.note_change(methods);
}

void flush_cache(Class cls, uint64_t version) {
  const Guard guard{lock_for(Rank::kCache, cls)};
  LockedCache cache{cls};
  cls->changed_in.store(version, std::memory_order_release);
  cache.flush();
  if (MissHistory::is_kept()) MissHistory{cls}.note_flush();
}

void discard_cache(Class cls) {
  const Guard guard{lock_for(Rank::kCache, cls)};
  LockedCache cache{cls};
  cache.discard();
  if (MissHistory::is_kept()) MissHistory{cls}.forget();
}

IMPEL_DISPATCH_CODE Cached probe_in_epoch(Class cls, const objc_selector& selector, Reach reach) {
  const ReadSection section;
  const Table table{cls};
  widen(Window::kProbe);
  if (reach != Reach::kWhole && table.is_watched() && table.slots_probed(selector) > 1) return {};
  Method method = table.find(selector);
  return {method != nullptr ? implementation_of(method) : nullptr, method};
}

}  // namespace impel
