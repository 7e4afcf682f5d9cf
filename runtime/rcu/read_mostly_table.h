// A hash table that is read without a lock, for lookups by name.
// Readers: inside an epoch read section, or holding the writers' lock. Writers: hold one lock of the owner's
// choosing.
// 1. A slot whose hash is zero has never been used, and ends a search. At least a quarter of the slots are
//    unused.
// 2. A removed value leaves its hash behind, so that searches go on past it.
// 3. The slots are never rearranged. To grow or shrink, a writer publishes new ones and retires the old.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

#include "base/pool.h"
#include "rcu/reclaim.h"

namespace impel {

// `Value` is a pointer or an integer, and zero is not a value. The table keeps no keys: the caller gives a
// key's hash, and a function that says whether a value has that key.
template <typename Value>
class ReadMostlyTable {
 public:
  // Zero if there is none.
  template <typename Matches>
  [[nodiscard]] Value find(uint32_t hash, Matches matches) const {
    Storage* storage = storage_.load(std::memory_order_acquire);
    if (storage == nullptr) return {};
    for (uint32_t index = hash = nonzero(hash);; ++index) {
      const Slot& slot = storage->at(index);
      const uint32_t seen = slot.hash.load(std::memory_order_acquire);
      if (seen == 0) return {};
      if (seen != hash) continue;
      if (const Value value = slot.value.load(std::memory_order_acquire); value && matches(value))
        return value;
    }
  }

  // Visits each value that is there throughout the call, and perhaps those that come or go meanwhile.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_of(storage_.load(std::memory_order_acquire))) {
      if (const Value value = slot.value.load(std::memory_order_acquire)) visit(value);
    }
  }

  // No value with the same key may be present.
  void insert(uint32_t hash, Value value) {
    if (used_ >= capacity() * 3 / 4) rebuild();
    used_ += storage_.load(std::memory_order_relaxed)->put(nonzero(hash), value);
    ++size_;
  }

  // The old value must be present, and the two must have the same key.
  void replace(uint32_t hash, Value old, Value value) {
    Storage* storage = storage_.load(std::memory_order_relaxed);
    uint32_t index = nonzero(hash);
    while (storage->at(index).value.load(std::memory_order_relaxed) != old) ++index;
    storage->at(index).value.store(value, std::memory_order_release);
  }

  // The value must be present.
  void erase(uint32_t hash, Value value) {
    replace(hash, value, {});
    if (--size_ < capacity() / 8 && capacity() > kLeastCapacity) rebuild();
  }

  // For a table that no reader can reach, and that is not used again.
  void free() {
    if (Storage* storage = storage_.load(std::memory_order_relaxed))
      pool_free(storage, bytes_for(capacity()), this);
  }

 private:
  static constexpr size_t kLeastCapacity = 32;

  struct Slot {
    std::atomic<uint32_t> hash;
    std::atomic<Value> value;
  };

  // The slots follow.
  struct Storage {
    size_t mask;

    Slot& at(size_t index) { return reinterpret_cast<Slot*>(this + 1)[index & mask]; }

    // Returns whether it took a slot that had never been used.
    bool put(uint32_t hash, Value value) {
      uint32_t index = hash;
      while (at(index).value.load(std::memory_order_relaxed)) ++index;
      const bool unused = at(index).hash.load(std::memory_order_relaxed) == 0;
      // These pair with the loads in find(): what the value refers to is whole before it can be found.
      at(index).value.store(value, std::memory_order_release);
      at(index).hash.store(hash, std::memory_order_release);
      return unused;
    }
  };

  static uint32_t nonzero(uint32_t hash) { return std::max(hash, 1U); }
  static size_t bytes_for(size_t capacity) { return sizeof(Storage) + capacity * sizeof(Slot); }
  static std::span<Slot> slots_of(Storage* storage) {
    return storage != nullptr ? std::span{&storage->at(0), storage->mask + 1} : std::span<Slot>{};
  }

  [[nodiscard]] size_t capacity() const { return slots_of(storage_.load(std::memory_order_relaxed)).size(); }

  __attribute__((noinline)) void rebuild() {
    Storage* old = storage_.load(std::memory_order_relaxed);
    const size_t wanted = std::max(std::bit_ceil(size_t{size_} * 2), kLeastCapacity);
    auto* storage = static_cast<Storage*>(pool_allocate(bytes_for(wanted), this));
    storage->mask = wanted - 1;
    for (const Slot& slot : slots_of(old)) {
      if (const Value value = slot.value.load(std::memory_order_relaxed))
        storage->put(slot.hash.load(std::memory_order_relaxed), value);
    }
    used_ = size_;
    // Pairs with the loads in find() and for_each(): the slots are filled before they are visible.
    storage_.store(storage, std::memory_order_release);
    if (old != nullptr) retire({old, bytes_for(old->mask + 1), this, pool_free});
  }

  std::atomic<Storage*> storage_{nullptr};
  uint32_t size_ = 0;
  uint32_t used_ = 0;  // slots that hold a value or once did
};

}  // namespace impel
