// One cache table: open-addressed, with linear probing. A slot points at a method, which carries its own key.
// Readers: probes, inside an RCU read section. Writers: hold the class's cache lock.
// 1. A table never changes its capacity, and a class never gets a smaller one.
// 2. A class's slots are stored before its mask, and loaded after it. So the mask that a reader has is never
//    too large for the slots that it has.
// 3. A reader gets the key and the implementation from the one method that it loaded from a slot. So a writer
//    may reuse a slot while readers look at it.
// 4. A reader that races with a writer may miss an entry that is there; it never finds a wrong one.
// 5. In a watched table the assembly's sends try only the home slot. So C++ sees every hit on an entry that
//    is away from home. It brings the entry home, and tells the policy.
#pragma once

#include <optional>

#include "abi/layout.h"
#include "base/pool.h"

namespace impel {

// A table's seed chooses the multiplier of its hash. A policy may pick the one that leaves the fewest entries
// away from their home slots.
struct Arrangement {
  uint32_t seed = 0;
  uint32_t displaced = 0;
};

// A view of a table.
class Table {
 public:
  static constexpr uint32_t kMostSlots = (uint32_t{1} << (32 - IMPEL_HASH_SHIFT)) / sizeof(Slot);
  static constexpr uint32_t kMostArrangedSlots = 512;

  // Pairs with publish_in().
  explicit Table(Class cls)
      : hashing_(cls->cache_hashing.load(std::memory_order_acquire)),
        slots_(cls->cache_slots.load(std::memory_order_acquire)) {}

  static Table allocate(uint32_t slots, uint32_t seed, Class owner);
  // One empty slot, shared by the classes that have never cached anything.
  static Table none();

  // The slots are filled before the table is visible.
  void publish_in(Class cls) const {
    cls->cache_slots.store(slots_, std::memory_order_release);
    cls->cache_hashing.store(hashing_, std::memory_order_release);
  }

  [[nodiscard]] Table watched(bool on) const {
    return {{(hashing_.mask & ~Hashing::kWatched) | (on ? Hashing::kWatched : 0), hashing_.multiplier},
            slots_};
  }
  [[nodiscard]] bool is_watched() const { return (hashing_.mask & Hashing::kWatched) != 0; }

  [[nodiscard]] bool is_none() const { return slots_ == none().slots_; }
  [[nodiscard]] void* address() const { return slots_; }
  [[nodiscard]] size_t bytes() const { return (hashing_.mask & ~Hashing::kWatched) + sizeof(Slot); }
  [[nodiscard]] uint32_t capacity() const { return bytes() / sizeof(Slot); }

  // The C++ twin of the assembly's probe. Null if the selector is absent.
  [[nodiscard]] Method find(const objc_selector& selector) const;
  [[nodiscard]] unsigned slots_probed(const objc_selector& selector) const;
  [[nodiscard]] bool home_is_taken(uint32_t hash) const;
  // The hash of the entry in the lowest slot. There must be one.
  [[nodiscard]] uint32_t first_hash() const;
  [[nodiscard]] uint32_t seed() const;
  [[nodiscard]] PoolVector<Method> entries() const;
  // The best seed in a range for these entries and any new hash, in a table of at most kMostArrangedSlots.
  [[nodiscard]] Arrangement arrange(uint32_t slots, std::optional<uint32_t> new_hash, uint32_t first_seed,
                                    uint32_t end_seed) const;

  // There must be an empty slot. Returns how many slots a probe will examine to find it.
  unsigned insert(Method method) const;
  // Exchanges the entry with the one in its home slot. False if it was at home already, or absent.
  [[nodiscard]] bool bring_home(const objc_selector& selector) const;
  // False if it was absent.
  [[nodiscard]] bool remove(const objc_selector& selector) const;
  // Removes the first entry at or after the hash's home. There must be one.
  void evict_near(uint32_t hash) const;
  void copy_into(Table other) const;

 private:
  Table(Hashing hashing, Slot* slots) : hashing_(hashing), slots_(slots) {}

  [[nodiscard]] uint32_t wrap(uint32_t index) const { return index & (capacity() - 1); }
  [[nodiscard]] Method at(uint32_t index) const;
  void put(uint32_t index, Method method) const;
  [[nodiscard]] uint32_t next_taken(uint32_t index) const;
  // Slots from home to the selector's entry or the first empty slot; capacity() if there is neither.
  [[nodiscard]] uint32_t distance_to(const objc_selector& selector) const;
  void close_gap(uint32_t gap) const;

  Hashing hashing_;
  Slot* slots_;
};

}  // namespace impel
