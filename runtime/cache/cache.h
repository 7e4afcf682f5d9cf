// A class's method cache, inherited methods included.
// Readers are probes, inside an RCU read section. Writers hold the class's cache lock, which these functions
// take. Filling a cache is optional, so a miss that finds the lock taken answers without caching.
// 1. A table that is replaced is retired, never freed at once.
// 2. An answer is cached only if no change has reached the class since its search began. A change writes its
//    version into the class before it is published. So that one test stops a miss from caching an answer that
//    is out of date, and also from caching anything while the change is under way.
#pragma once

#include "abi/layout.h"
#include "cache/table.h"
#include "rcu/rseq.h"

namespace impel {

// How far a probe goes in a watched table. The assembly applies it to the table's mask.
enum class Reach : uint32_t { kHomeIfWatched = ~0U, kWhole = ~Hashing::kWatched };

struct Cached {
  IMP imp;       // null unless a method was found
  Method entry;  // the method or its absence; null if the cache has neither, or if the probe was aborted

  [[nodiscard]] Method method() const {
    return entry != nullptr && !entry->key.is_absence() ? entry : nullptr;
  }
};

}  // namespace impel

#ifndef IMPEL_CHECKED
extern "C" impel::Cached impel_probe(Class cls, const objc_selector* selector, impel::Reach reach);
#endif

namespace impel {

// The assembly's twin, for which any thread is fit at any time. Not for use under rseq, where tables are
// freed without regard to epochs.
Cached probe_in_epoch(Class cls, const objc_selector& selector, Reach reach);

// Takes no lock.
inline Cached probe_cache(Class cls, const objc_selector& selector, Reach reach = Reach::kHomeIfWatched) {
#ifndef IMPEL_CHECKED  // sanitizers cannot see assembly
  if (using_rseq()) return impel_probe(cls, &selector, reach);
#endif
  return probe_in_epoch(cls, selector, reach);
}

// Searches a watched table beyond the home slot. It tells the policy of a hit, if the cache's lock is free.
Cached probe_past_home(Class cls, const objc_selector& selector);

// The probe before a search. If it is aborted, record_miss() records the hit instead, so the counts repeat.
inline Cached probe_and_record(Class cls, const objc_selector& selector) {
  const Cached cached = probe_cache(cls, selector);
  return cached.entry != nullptr || !Table{cls}.is_watched() ? cached : probe_past_home(cls, selector);
}

// Counts a miss, unless the selector is cached after all, and caches `entry` if there is one and it is still
// current. `version` is the one at which the search began.
void record_miss(Class cls, const objc_selector& selector, Method entry, uint64_t version);

// Each stamps the class with the change's version, and removes what that change may make wrong.
void remove_from_cache(Class cls, std::span<const objc_method> methods, uint64_t version);
void flush_cache(Class cls, uint64_t version);

// For a class that is being disposed of.
void discard_cache(Class cls);

}  // namespace impel
