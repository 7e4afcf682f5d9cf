// The caches' counters: one set for each cache lock, so that misses on different classes share no line.
#pragma once

#include <impel/statistics.h>

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// One writer at a time, and any number of readers.
class Counter {
 public:
  void add(uint64_t amount = 1) { value_.store(get() + amount, std::memory_order_release); }
  [[nodiscard]] uint64_t get() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<uint64_t> value_{0};
};

struct TableCounter {
  Counter tables;
  Counter bytes;

  void add(size_t table_bytes) {
    tables.add();
    bytes.add(table_bytes);
  }
};

struct alignas(kCacheLine) CacheCounters {
  Counter misses;
  Counter growths;
  Counter flushes;
  Counter evictions;
  TableCounter allocated;
  TableCounter retired;
  std::array<Counter, IMPEL_PROBE_LENGTHS> probe_lengths;
};

// Written under the class's cache lock.
CacheCounters& counters_for(Class cls);

// Written under the reclamation lock.
TableCounter& freed_tables();

}  // namespace impel
