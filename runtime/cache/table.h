// One cache table: open-addressed, in buckets of four one-word slots. A probe examines a whole bucket without
// branching, and goes on to the next only if that one is full.
// Readers: probes, inside an RCU read section. Writers: hold the class's cache lock.
// 1. A table never changes its capacity, and a class never gets a smaller one.
// 2. A slot's key and cell are read and written together, so a slot may be reused while readers look.
// 3. A class's slots are stored before its mask, and loaded after. So a mask is never too large for the
// slots.
// 4. A reader that races with a writer may miss an entry that is there; it never finds a wrong one.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "abi/layout.h"

namespace impel {

struct Entry {
  uint32_t key = 0;  // the selector's; 0 in an empty slot
  uint32_t cell = 0;
};

// A table's seed chooses the multiplier of its hash. A policy may pick the one that leaves the fewest entries
// away from their home buckets.
struct Arrangement {
  uint32_t seed = 0;
  uint32_t displaced = 0;
};

// A view of a table.
class Table {
 public:
  static constexpr uint32_t kBucketSlots = 4;
  static constexpr uint32_t kMostSlots = 1 << 18;
  static constexpr uint32_t kMostArrangedSlots = 512;

  // Pairs with publish_in().
  explicit Table(Class cls)
      : hashing_(cls->cache_hashing.load(std::memory_order_acquire)),
        slots_(cls->cache_slots.load(std::memory_order_acquire)) {}

  // Rounds up to one bucket.
  static Table allocate(uint32_t slots, uint32_t seed, Class owner);

  // The slots are filled before the table is visible.
  void publish_in(Class cls) const {
    cls->cache_slots.store(slots_, std::memory_order_release);
    cls->cache_hashing.store(hashing_, std::memory_order_release);
  }
  // Points the class at slots that are always empty, and large enough for any mask.
  static void publish_none_in(Class cls);

  [[nodiscard]] bool is_none() const;
  [[nodiscard]] void* address() const { return slots_; }
  [[nodiscard]] size_t bytes() const { return hashing_.mask + kBucketSlots * sizeof(Slot); }
  [[nodiscard]] uint32_t capacity() const { return bytes() / sizeof(Slot); }

  // The C++ twin of the assembly's probe. The cell is 0 if the selector is absent.
  [[nodiscard]] Entry find(const objc_selector& selector) const;
  [[nodiscard]] unsigned buckets_probed(const objc_selector& selector) const;
  [[nodiscard]] bool home_is_full(uint32_t hash) const;
  // The best of some seeds for these entries and one more hash, in a table of at most kMostArrangedSlots.
  [[nodiscard]] Arrangement arrange(uint32_t slots, uint32_t new_hash) const;

  // There must be an empty slot.
  void insert(Entry entry) const;
  // False if it was absent.
  [[nodiscard]] bool remove(const objc_selector& selector) const;
  // Removes the first entry at or after `offset` slots past the hash's home. There must be one.
  void evict_near(uint32_t hash, uint32_t offset) const;
  void copy_into(Table other) const;

 private:
  static_assert(kBucketSlots * sizeof(Slot) == 1 << IMPEL_BUCKET_SHIFT);

  Table(Hashing hashing, Slot* slots) : hashing_(hashing), slots_(slots) {}

  [[nodiscard]] uint32_t wrap(uint32_t index) const { return index & (capacity() - 1); }
  [[nodiscard]] uint32_t home(uint32_t hash) const {
    return (hash * hashing_.multiplier & hashing_.mask) / sizeof(Slot);
  }
  [[nodiscard]] Entry at(uint32_t index) const;
  void put(uint32_t index, Entry entry) const;
  // Slots from home to the selector's entry or the first empty slot; capacity() if there is neither.
  [[nodiscard]] uint32_t distance_to(const objc_selector& selector) const;
  void close_gap(uint32_t gap) const;

  Hashing hashing_;
  Slot* slots_;
};

}  // namespace impel
