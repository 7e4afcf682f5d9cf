// An open-addressed map from addresses, for the per-object side tables. Not thread-safe. Unlike the standard
// maps it allocates nothing for an entry, and gives memory back as it empties.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "base/locks.h"

namespace impel {

template <typename Value>
class PointerMap {
 public:
  constexpr PointerMap() = default;
  PointerMap(PointerMap&& other) noexcept { *this = std::move(other); }
  PointerMap& operator=(PointerMap&& other) noexcept {
    delete[] std::exchange(slots_, std::exchange(other.slots_, nullptr));
    capacity_ = std::exchange(other.capacity_, 0);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~PointerMap() { delete[] slots_; }

  [[nodiscard]] bool empty() const { return size_ == 0; }

  // Good until the next insertion or removal.
  [[nodiscard]] Value* find(const void* key) {
    if (empty()) return nullptr;
    Slot& slot = slot_for(key);
    return slot.used() ? &slot.value : nullptr;
  }

  Value& operator[](const void* key) {
    if (Value* found = find(key)) return *found;
    if (size_ + 1 > uint64_t{capacity_} * 3 / 4) resize(capacity_ == 0 ? 2 : capacity_ * 2);
    Slot& slot = slot_for(key);
    slot.stored_key = stored(key);
    ++size_;
    return slot.value;
  }

  // Removes the key and returns its value, which is a default one if the key was absent.
  Value take(const void* key) {
    if (empty()) return {};
    Slot& slot = slot_for(key);
    if (!slot.used()) return {};
    Value value = std::move(slot.value);
    close_gap(&slot - slots_);
    --size_;
    if (capacity_ > 8 && size_ < capacity_ / 8) resize(capacity_ / 2);
    return value;
  }

  template <typename Visit>
  void for_each(Visit visit) {
    for (uint32_t i = 0; i < capacity_; ++i) {
      if (slots_[i].used()) visit(slots_[i].key(), slots_[i].value);
    }
  }

 private:
  // Keys are stored XORed with this, and zero marks an empty slot. So null and -1, which programs use as
  // association keys, can be keys; and a leak checker does not take a key for a reference to its object.
  static constexpr uintptr_t kScramble = 0xa5c3'96e1'7b2d'4f08;
  static uintptr_t stored(const void* key) { return reinterpret_cast<uintptr_t>(key) ^ kScramble; }

  struct Slot {
    uintptr_t stored_key = 0;
    [[no_unique_address]] Value value{};

    [[nodiscard]] bool used() const { return stored_key != 0; }
    [[nodiscard]] void* key() const { return reinterpret_cast<void*>(stored_key ^ kScramble); }
  };

  // Not the top bits of the hash: those chose the stripe, and are the same throughout this map.
  [[nodiscard]] uint32_t home(const void* key) const { return wrap(hash_address(key) >> 28); }
  [[nodiscard]] uint32_t wrap(uint64_t index) const { return index & (capacity_ - 1); }

  Slot& slot_for(const void* key) {
    uint32_t index = home(key);
    while (slots_[index].stored_key != stored(key) && slots_[index].used()) index = wrap(index + 1);
    return slots_[index];
  }

  void close_gap(uint32_t gap) {
    for (uint32_t next = wrap(gap + 1); slots_[next].used(); next = wrap(next + 1)) {
      if (wrap(next - home(slots_[next].key())) < wrap(next - gap)) continue;
      slots_[gap] = std::move(slots_[next]);
      gap = next;
    }
    slots_[gap] = {};
  }

  __attribute__((noinline)) void resize(uint32_t capacity) {
    const std::unique_ptr<Slot[]> old{std::exchange(slots_, new Slot[capacity])};
    const uint32_t old_capacity = std::exchange(capacity_, capacity);
    for (uint32_t i = 0; i < old_capacity; ++i) {
      if (old[i].used()) slot_for(old[i].key()) = std::move(old[i]);
    }
  }

  Slot* slots_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t size_ = 0;
};

// One map for each stripe of a rank, guarded by that stripe's lock.
template <Rank kRank, typename Value>
class StripedMap {
 public:
  static Lock& lock(const void* key) { return lock_for(kRank, key); }
  PointerMap<Value>& of(const void* key) { return stripes_[stripe_of(kRank, key)].map; }

 private:
  struct alignas(kCacheLine) Stripe {
    PointerMap<Value> map;
  };
  std::array<Stripe, stripe_count(kRank)> stripes_;
};

}  // namespace impel
