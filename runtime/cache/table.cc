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

constexpr uint32_t kGolden = 0x9e3779b1;
constexpr uint32_t kInverseOfGolden = 0xe8b2f51;
static_assert(kGolden * kInverseOfGolden == 1);

Hashing hashing_for(uint32_t slots, uint32_t seed) {
  return {static_cast<uint32_t>((slots - 1) * sizeof(Slot)), (2 * seed + 1) * kGolden};
}

uint32_t home(Hashing hashing, uint32_t hash) {
  return (hash * hashing.multiplier >> IMPEL_HASH_SHIFT & hashing.mask) / sizeof(Slot);
}

constexpr uint32_t kSeedsAtOnce = 8;
// For consecutive seeds, how many hashes find their home taken.
using Displaced = std::array<uint32_t, kSeedsAtOnce>;

// The code that chooses a clone runs before a sanitizer has started, and would crash if it were instrumented.
#if defined(__x86_64__) && !defined(IMPEL_CHECKED)
#define IMPEL_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define IMPEL_VECTORISED
#endif

// For up to 64 slots. It has no branches, so that the compiler can try all the seeds at once in a vector.
IMPEL_VECTORISED Displaced displaced_in_small(uint32_t slots, uint32_t seed,
                                              std::span<const uint32_t> hashes) {
  Displaced displaced{};
  std::array<uint32_t, kSeedsAtOnce> low{}, high{};  // the slots that are taken
  for (const uint32_t hash : hashes) {
#pragma GCC unroll 1
    for (uint32_t lane = 0; lane < kSeedsAtOnce; ++lane) {
      const uint32_t slot = home(hashing_for(slots, seed + lane), hash);
      const uint32_t low_bit = (1 - slot / 32) << slot % 32;
      const uint32_t high_bit = slot / 32 << slot % 32;
      displaced[lane] += ((low[lane] & low_bit) | (high[lane] & high_bit)) != 0;
      low[lane] |= low_bit;
      high[lane] |= high_bit;
    }
  }
  return displaced;
}

Displaced displaced_in_large(uint32_t slots, uint32_t seed, std::span<const uint32_t> hashes) {
  Displaced displaced{};
  for (uint32_t lane = 0; lane < kSeedsAtOnce; ++lane) {
    std::bitset<Table::kMostArrangedSlots> taken;
    for (const uint32_t hash : hashes) taken[home(hashing_for(slots, seed + lane), hash)] = true;
    displaced[lane] = hashes.size() - taken.count();
  }
  return displaced;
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

uint32_t Table::seed() const { return hashing_.multiplier * kInverseOfGolden / 2; }

PoolVector<Method> Table::entries() const {
  PoolVector<Method> all;
  for (uint32_t index = 0; index < capacity(); ++index) {
    if (at(index) != &no_method) all.push_back(at(index));
  }
  return all;
}

Arrangement Table::arrange(uint32_t slots, std::optional<uint32_t> new_hash, uint32_t first_seed,
                           uint32_t end_seed) const {
  std::array<uint32_t, kMostArrangedSlots + 1> room;
  uint32_t count = 0;
  if (new_hash) room[count++] = *new_hash;
  for (uint32_t index = 0; index < capacity(); ++index) {
    room[count] = at(index)->hash;
    count += at(index) != &no_method;
  }
  const std::span hashes{room.data(), count};

  Arrangement best{0, count};
  for (uint32_t seed = first_seed; seed < end_seed && best.displaced > 0; seed += kSeedsAtOnce) {
    const Displaced displaced =
        slots <= 64 ? displaced_in_small(slots, seed, hashes) : displaced_in_large(slots, seed, hashes);
    for (uint32_t lane = 0; lane < std::min(kSeedsAtOnce, end_seed - seed); ++lane) {
      if (displaced[lane] < best.displaced) best = {seed + lane, displaced[lane]};
    }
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

bool Table::bring_home(const objc_selector& selector) const {
  const uint32_t start = home(hashing_, selector.hash);
  const uint32_t index = start + distance_to(selector);
  Method method = at(index);
  if (wrap(index) == start || method->key != selector.key) return false;
  put(index, at(start));
  put(start, method);
  return true;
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
