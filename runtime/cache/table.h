// One cache table: open-addressed, in buckets of four one-word slots. A probe examines a whole bucket without
// branching, and goes on to the next only if that one is full.
// Readers: probes, inside an RCU read section. Writers: hold the class's cache lock.
// 1. A table never changes its capacity or its rotation.
// 2. A slot's key and cell are read and written together, so a slot may be reused while readers look.
// 3. A reader that races with a removal may miss an entry that is moving; it never finds a wrong one.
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

// The selector's hash, rotated by the table's own amount, chooses the home bucket. A policy may pick the
// rotation that leaves the fewest entries away from home.
struct Arrangement {
  uint32_t rotation = 0;
  uint32_t displaced = 0;
};

// A view of a table: the same word as objc_class::cache.
class Table {
 public:
  static constexpr uint32_t kBucketSlots = 4;
  static constexpr uint32_t kMostSlots = kBucketSlots << (64 - IMPEL_TABLE_MASK_SHIFT);
  static constexpr uint32_t kRotations = 32;
  static constexpr uint32_t kMostArrangedSlots = 512;

  explicit Table(uint64_t word) : word_(word) {}

  // Shared by the classes that have cached nothing. Never written.
  static Table none();
  // Rounds up to one bucket.
  static Table allocate(uint32_t slots, uint32_t rotation, Class owner);

  [[nodiscard]] uint64_t word() const { return word_; }
  [[nodiscard]] bool is_none() const { return word_ == none().word_; }
  [[nodiscard]] void* address() const { return reinterpret_cast<void*>(word_ & IMPEL_TABLE_ADDRESS_BITS); }
  [[nodiscard]] uint32_t capacity() const { return (bucket_mask() + 1) * kBucketSlots; }
  [[nodiscard]] size_t bytes() const { return capacity() * sizeof(Slot); }

  // The C++ twin of the assembly's probe. The cell is 0 if the selector is absent.
  [[nodiscard]] Entry find(const objc_selector& selector) const;
  [[nodiscard]] unsigned buckets_probed(const objc_selector& selector) const;
  [[nodiscard]] bool home_is_full(uint32_t hash) const;
  // The best of all rotations for these entries and one more hash, in a table of at most kMostArrangedSlots.
  [[nodiscard]] Arrangement arrange(uint32_t slots, uint32_t new_hash) const;

  // There must be an empty slot.
  void insert(Entry entry) const;
  // False if it was absent.
  [[nodiscard]] bool remove(const objc_selector& selector) const;
  // Removes the first entry at or after `offset` slots past the hash's home. There must be one.
  void evict_near(uint32_t hash, uint32_t offset) const;
  void copy_into(Table other) const;

 private:
  using Slot = std::atomic<uint64_t>;
  static_assert(kBucketSlots * sizeof(Slot) == 1 << IMPEL_BUCKET_SHIFT);

  [[nodiscard]] uint32_t bucket_mask() const { return word_ >> IMPEL_TABLE_MASK_SHIFT; }
  [[nodiscard]] uint32_t wrap(uint32_t index) const { return index & (capacity() - 1); }
  [[nodiscard]] uint32_t home(uint32_t hash) const {
    return (std::rotr(hash, static_cast<int>(word_ % kRotations)) & bucket_mask()) * kBucketSlots;
  }
  [[nodiscard]] Entry at(uint32_t index) const;
  void put(uint32_t index, Entry entry) const;
  // Slots from home to the selector's entry or the first empty slot; capacity() if there is neither.
  [[nodiscard]] uint32_t distance_to(const objc_selector& selector) const;
  void close_gap(uint32_t gap) const;

  uint64_t word_;
};

}  // namespace impel
