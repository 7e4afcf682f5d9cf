#include "cache/table.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "base/pool.h"

namespace impel {
namespace {

// What an empty slot points at, so that a probe need not test for null. No selector has its key.
constinit objc_method no_method{};
constinit Slot no_slot{&no_method};

Hashing hashing_for(uint32_t slots, uint32_t seed) {
  return {static_cast<uint32_t>((slots - 1) * sizeof(Slot)), (2 * seed + 1) * 0x9e3779b1};
}

uint32_t home(Hashing hashing, uint32_t hash) {
  return (hash * hashing.multiplier >> IMPEL_HASH_SHIFT & hashing.mask) / sizeof(Slot);
}

}  // namespace

Table Table::allocate(uint32_t slots, uint32_t seed, Class owner) {
  const Table table{hashing_for(slots, seed), static_cast<Slot*>(pool_allocate(slots * sizeof(Slot), owner))};
  for (uint32_t index = 0; index < slots; ++index) new (&table.slots_[index]) Slot{&no_method};
  return table;
}

Table Table::none() { return {Hashing{}, &no_slot}; }

// Acquire and release: a sender that finds an entry also sees every removal that came before its fill.
Method Table::at(uint32_t index) const { return slots_[wrap(index)].load(std::memory_order_acquire); }
void Table::put(uint32_t index, Method method) const {
  slots_[wrap(index)].store(method, std::memory_order_release);
}

uint32_t Table::next_taken(uint32_t index) const {
  while (at(index) == &no_method) ++index;
  return index;
}

uint32_t Table::distance_to(const objc_selector& selector) const {
  const uint32_t start = home(hashing_, selector.hash);
  uint32_t distance = 0;
  for (; distance < capacity(); ++distance) {
    const uint32_t key = at(start + distance)->key;
    if (key == selector.key || key == 0) break;
  }
  return distance;
}

Method Table::find(const objc_selector& selector) const {
  Method method = at(home(hashing_, selector.hash) + distance_to(selector));
  return method->key == selector.key ? method : nullptr;
}

unsigned Table::slots_probed(const objc_selector& selector) const {
  return std::min(distance_to(selector) + 1, capacity());
}

bool Table::home_is_taken(uint32_t hash) const { return at(home(hashing_, hash)) != &no_method; }

uint32_t Table::first_hash() const { return at(next_taken(0))->hash; }

Arrangement Table::arrange(uint32_t slots, uint32_t new_hash, uint32_t seeds, uint32_t bar) const {
  std::array<uint32_t, kMostArrangedSlots + 1> hashes;
  size_t count = 0;
  hashes[count++] = new_hash;
  for (uint32_t index = 0; index < capacity(); ++index) {
    hashes[count] = at(index)->hash;
    count += at(index) != &no_method;
  }

  Arrangement best{0, bar};
  for (uint32_t seed = 0; seed < seeds && best.displaced > 0; ++seed) {
    const Hashing hashing = hashing_for(slots, seed);
    std::bitset<kMostArrangedSlots> taken;
    uint32_t displaced = 0;
    for (size_t i = 0; i < count && displaced < best.displaced; ++i) {
      auto slot = taken[home(hashing, hashes[i])];
      displaced += slot;
      slot = true;
    }
    if (displaced < best.displaced) best = {seed, displaced};
  }
  return best;
}

unsigned Table::insert(Method method) const {
  const uint32_t start = home(hashing_, method->hash);
  uint32_t index = start;
  while (at(index) != &no_method) ++index;
  put(index, method);
  return index - start + 1;
}

bool Table::remove(const objc_selector& selector) const {
  const uint32_t index = home(hashing_, selector.hash) + distance_to(selector);
  if (at(index)->key != selector.key) return false;
  close_gap(index);
  return true;
}

void Table::evict_near(uint32_t hash) const { close_gap(next_taken(home(hashing_, hash))); }

// Moves later entries back, so that none has an empty slot between it and its home.
void Table::close_gap(uint32_t gap) const {
  put(gap, &no_method);
  for (uint32_t next = gap + 1; at(next) != &no_method; ++next) {
    if (wrap(next - home(hashing_, at(next)->hash)) < wrap(next - gap)) continue;
    put(gap, at(next));
    put(next, &no_method);
    gap = next;
  }
}

void Table::copy_into(Table other) const {
  for (uint32_t index = 0; index < capacity(); ++index) {
    if (at(index) != &no_method) other.insert(at(index));
  }
}

}  // namespace impel
