#include "base/counters.h"

namespace impel {
namespace {

constinit shared::Counters private_counters{};
alignas(64) constinit shared::Levels private_levels{};

void add_to_level(shared::Word shared::Levels::* level, uint64_t amount) {
  for (shared::Levels* levels : {counting.own.levels, counting.common.levels}) {
    if (levels != nullptr) (levels->*level).fetch_add(amount, std::memory_order_relaxed);
  }
}

void note_own_tables() {
  if (counting.has_own_tables != nullptr) counting.has_own_tables->store(1, std::memory_order_relaxed);
}

}  // namespace

constinit Counting counting{{&private_counters, &private_levels}};

Counting Counting::in_private() { return {{&private_counters, &private_levels}}; }

void count_contended_miss(size_t stripe) {
  for (shared::Counters* set : {counting.own.counters, counting.common.counters}) {
    if (set != nullptr) set->stripes[stripe].contended_misses.fetch_add(1, std::memory_order_relaxed);
  }
}

void count_new_table(size_t bytes) {
  note_own_tables();
  add_to_level(&shared::Levels::tables, 1);
  add_to_level(&shared::Levels::bytes, bytes);
}

void count_retired_table(size_t bytes) {
  note_own_tables();
  add_to_level(&shared::Levels::tables, -uint64_t{1});
  add_to_level(&shared::Levels::bytes, -bytes);
  add_to_level(&shared::Levels::retired_bytes, bytes);
}

void count_freed_table(size_t bytes) {
  count(&shared::ProcessCounters::freed);
  add_to_level(&shared::Levels::retired_bytes, -bytes);
}

}  // namespace impel
