#include "cache/cache.h"

#include <bit>

#include "base/faults.h"
#include "base/pool.h"
#include "cache/counters.h"
#include "cache/policy.h"
#include "cache/table.h"
#include "rcu/epoch.h"
#include "rcu/reclaim.h"

namespace impel {
namespace {

void free_table(void* address, size_t bytes, const void* owner) {
  freed_tables().add(bytes);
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
        counters_(counters_for(cls)) {}

  [[nodiscard]] Table table() const { return Table{cls_}; }

  void count_miss() {
    counters_.misses.add();
    if (cls_->misses != UINT32_MAX) ++cls_->misses;
  }

  void add(Method method) {
    make_room(method->hash);
    const unsigned probed = table().insert(method);
    ++state_.entries;
    counters_.probe_lengths[std::min<unsigned>(probed, IMPEL_PROBE_LENGTHS) - 1].add();
  }

  void remove(std::span<const objc_method> methods) {
    const uint32_t before = state_.entries;
    for (size_t i = 0; i < methods.size() && state_.entries > 0; ++i) {
      if (table().remove(*methods[i].selector)) --state_.entries;
    }
    if (state_.entries == before) return;
    counters_.evictions.add(before - state_.entries);
    counters_.flushes.add();
  }

  void flush() {
    if (state_.entries == 0) return;
    counters_.flushes.add();
    replace(Decision::drop_entries(slots()));
  }

  // Only this may give the class a smaller table, because nothing sends to a class that is being disposed of.
  void discard() { publish(Table::none()); }

 private:
  [[nodiscard]] uint32_t slots() const { return table().capacity(); }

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
      return counters_.evictions.add();
    }
    if (decision.slots > slots()) {
      counters_.growths.add();
    } else if (decision.action == Decision::Action::kDrop) {
      counters_.flushes.add();
    }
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
    counters_.allocated.add(fresh.bytes());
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
    counters_.retired.add(old.bytes());
    retire({old.address(), old.bytes(), cls_, free_table, true});
  }

  Guard guard_;
  Class cls_;
  CacheState& state_;
  CacheCounters& counters_;
};

}  // namespace

void record_miss(Class cls, const objc_selector& selector, Method method, uint64_t version) {
  LockedCache cache{cls};
  if (cache.table().find(selector) != nullptr) return;
  cache.count_miss();
  const bool current =
      cls->changed_in.load(std::memory_order_relaxed) <= version || has_fault(Fault::kStaleFill);
  if (method != nullptr && current) cache.add(method);
}

void remove_from_cache(Class cls, std::span<const objc_method> methods, uint64_t version) {
  LockedCache cache{cls};
  cls->changed_in.store(version, std::memory_order_release);
  cache.remove(methods);
}

void flush_cache(Class cls, uint64_t version) {
  LockedCache cache{cls};
  cls->changed_in.store(version, std::memory_order_release);
  cache.flush();
}

void discard_cache(Class cls) { LockedCache{cls}.discard(); }

}  // namespace impel

#ifdef IMPEL_CHECKED
// Sanitizers cannot see assembly.
impel::Cached impel_probe(Class cls, const objc_selector* selector) {
  const impel::ReadSection section;
  const impel::Table table{cls};
  impel::widen(impel::Window::kProbe);
  Method method = table.find(*selector);
  return {method != nullptr ? impel::implementation_of(method) : nullptr, method};
}
#endif
