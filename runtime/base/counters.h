// The process's one set of counters. It is in private memory or, if the impel program is watching, in the
// process's seat in the shared file. Any process of the program can write there, so nothing is ever decided
// by a counter.
#pragma once

#include "shared/counts_layout.h"

namespace impel {

struct CounterSet {
  shared::Counters* counters = nullptr;
  shared::Levels* levels = nullptr;
};

// Changed only while the process has one thread that can be in the runtime: at start-up and after a fork.
struct Counting {
  CounterSet own;
  // A watched process that found no seat counts privately, and adds to the common seat as well.
  CounterSet common;
  // Null unless the process is watched.
  std::atomic<uint8_t>* has_own_tables = nullptr;

  static Counting in_private();
};
extern __attribute__((visibility("hidden"))) Counting counting;

// `pick` finds the counter in a set. The caller holds the lock that guards it.
void count_under_lock(auto pick, uint64_t amount) {
  shared::Word& counter = pick(*counting.own.counters);
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  if (counting.common.counters != nullptr) [[unlikely]]
    pick(*counting.common.counters).fetch_add(amount, std::memory_order_relaxed);
}

inline void count(shared::Word shared::ProcessCounters::* counter, uint64_t amount = 1) {
  count_under_lock([counter](shared::Counters& set) -> auto& { return set.process.*counter; }, amount);
}

// These need no lock.
void count_contended_miss(size_t stripe);
void count_new_table(size_t bytes);
void count_retired_table(size_t bytes);
void count_freed_table(size_t bytes);

}  // namespace impel
