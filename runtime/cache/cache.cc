#include "cache/cache.h"

#include <bit>

#include "base/faults.h"
#include "base/pool.h"
#include "cache/counters.h"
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
  freed_tables().add(bytes);
  share(&shared::ProcessCounters::freed);
  share_freed_table(bytes);
  poison_table(address, bytes);
  pool_free(address, bytes, owner);
}

// A class's cache, locked for as long as this lives.
class LockedCache {
 public:
  explicit LockedCache(Class cls)
      : guard_(lock_for(Rank::kCache, cls)),
        cls_(cls),
        state_(cls->cache_state),
        counters_(counters_for(cls)),
        shared_(sharing.counters != nullptr ? &sharing.counters->stripes[stripe_of(Rank::kCache, cls)]
                                            : nullptr) {}

  [[nodiscard]] Table table() const { return Table{cls_}; }

  void count_miss() {
    count(counters_.misses, &SharedStripe::misses);
    if (cls_->misses != UINT32_MAX) ++cls_->misses;
  }

  void add(Method method) {
    make_room(method->hash);
    const unsigned probed = table().insert(method);
    ++state_.entries;
    const unsigned length = std::min<unsigned>(probed, IMPEL_PROBE_LENGTHS) - 1;
    counters_.probe_lengths[length].add();
    if (shared_ != nullptr) sharing.add(shared_->probe_lengths[length]);
  }

  void remove(std::span<const objc_method> methods) {
    const uint32_t before = state_.entries;
    for (size_t i = 0; i < methods.size() && state_.entries > 0; ++i) {
      if (table().remove(*methods[i].selector)) --state_.entries;
    }
    if (state_.entries == before) return;
    count(counters_.evictions, &SharedStripe::evictions, before - state_.entries);
    count(counters_.flushes, &SharedStripe::flushes);
  }

  void flush() {
    if (state_.entries == 0) return;
    count(counters_.flushes, &SharedStripe::flushes);
    replace(Decision::drop_entries(slots()));
  }

  // Only this may give the class a smaller table, because nothing sends to a class that is being disposed of.
  void discard() { publish(Table::none()); }

 private:
  [[nodiscard]] uint32_t slots() const { return table().capacity(); }

  void count(Counter& own, shared::Word SharedStripe::* watched, uint64_t amount = 1) {
    own.add(amount);
    if (shared_ != nullptr) sharing.add(shared_->*watched, amount);
  }

  void make_room(uint32_t hash) {
    const PolicyChoice& choice = current_policy();
    if (table().is_none()) return replace(Decision::drop_entries(choice.parameters.initial));
    if (state_.entries == 0) return;

    const CacheView view{slots(), state_.entries, state_.times_full, state_.policy_memory, table(), hash};
    const Decision decision = possible(choice.policy->decide(view, choice.parameters));
    if (decision.action == Decision::Action::kAdd) return;
    ++state_.times_full;
    if (decision.action == Decision::Action::kEvict) {
      table().evict_near(hash);
      --state_.entries;
      return count(counters_.evictions, &SharedStripe::evictions);
    }
    if (decision.slots > slots()) {
      count(counters_.growths, &SharedStripe::growths);
    } else if (decision.action == Decision::Action::kDrop) {
      count(counters_.flushes, &SharedStripe::flushes);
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
    counters_.allocated.tables.add();
    count(counters_.allocated.bytes, &SharedStripe::allocated_bytes, fresh.bytes());
    share_new_table(fresh.bytes());
    if (decision.action == Decision::Action::kKeep) {
      table().copy_into(fresh);
    } else {
      state_.entries = 0;
    }
    publish(fresh);
  }

  void publish(Table fresh) {
    const Table old = table();
    fresh.publish_in(cls_);
    if (old.is_none()) return;
    count(counters_.retired.tables, &SharedStripe::retired);
    counters_.retired.bytes.add(old.bytes());
    share_retired_table(old.bytes());
    retire({old.address(), old.bytes(), cls_, free_table, true});
  }

  Guard guard_;
  Class cls_;
  CacheState& state_;
  CacheCounters& counters_;
  SharedStripe* shared_;  // null unless the process is watched
};

}  // namespace

void record_miss(Class cls, const objc_selector& selector, Method entry, uint64_t version) {
  LockedCache cache{cls};
  const Table before = cache.table();
  if (before.find(selector) != nullptr) return;
  cache.count_miss();
  const bool current =
      cls->changed_in.load(std::memory_order_relaxed) <= version || has_fault(Fault::kStaleFill);
  if (entry != nullptr && current) cache.add(entry);
  if (MissHistory::is_kept()) MissHistory{cls}.note_miss(selector, entry != nullptr && current);
  if (sharing.has_detail) share_class_miss(cls, cache.table().address() != before.address());
}

void remove_from_cache(Class cls, std::span<const objc_method> methods, uint64_t version) {
  LockedCache cache{cls};
  cls->changed_in.store(version, std::memory_order_release);
  cache.remove(methods);
  if (MissHistory::is_kept()) MissHistory{cls}.note_change(methods);
}

void flush_cache(Class cls, uint64_t version) {
  LockedCache cache{cls};
  cls->changed_in.store(version, std::memory_order_release);
  cache.flush();
  if (MissHistory::is_kept()) MissHistory{cls}.note_flush();
}

void discard_cache(Class cls) {
  LockedCache cache{cls};
  cache.discard();
  if (MissHistory::is_kept()) MissHistory{cls}.forget();
}

}  // namespace impel

#ifdef IMPEL_CHECKED
// Sanitizers cannot see assembly.
IMPEL_DISPATCH_CODE impel::Cached impel_probe(Class cls, const objc_selector* selector) {
  const impel::ReadSection section;
  const impel::Table table{cls};
  impel::widen(impel::Window::kProbe);
  Method method = table.find(*selector);
  return {method != nullptr ? impel::implementation_of(method) : nullptr, method};
}
#endif
