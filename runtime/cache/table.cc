#include "cache/table.h"

#include <array>

#include "base/pool.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

static_assert(std::endian::native == std::endian::little, "the assembly takes the key from the low half");

constexpr uint32_t kSeedsTried = 64;

// Only ever read, so it is all one shared page of zeros.
alignas(kPoolAlignment) constinit std::array<Slot, Table::kMostSlots> no_slots{};

uint32_t hash_of(Entry entry) { return untyped_selector(entry.key)->hash; }

Hashing hashing_for(uint32_t slots, uint32_t seed) {
  const uint32_t buckets = std::max(slots / Table::kBucketSlots, 1U);
  return {(buckets - 1) << IMPEL_BUCKET_SHIFT, (2 * seed + 1) * 0x9e3779b1};
}

}  // namespace

Table Table::allocate(uint32_t slots, uint32_t seed, Class owner) {
  Table table{hashing_for(slots, seed), nullptr};
  table.slots_ = static_cast<Slot*>(pool_allocate(table.bytes(), owner));
  return table;
}

void Table::publish_none_in(Class cls) { cls->cache_slots.store(no_slots.data(), std::memory_order_release); }

bool Table::is_none() const { return slots_ == no_slots.data(); }

// Acquire and release: a sender that finds an entry also sees every removal that came before its fill.
Entry Table::at(uint32_t index) const {
  return std::bit_cast<Entry>(slots_[wrap(index)].load(std::memory_order_acquire));
}

void Table::put(uint32_t index, Entry entry) const {
  slots_[wrap(index)].store(std::bit_cast<uint64_t>(entry), std::memory_order_release);
}

uint32_t Table::distance_to(const objc_selector& selector) const {
  const uint32_t start = home(selector.hash);
  uint32_t distance = 0;
  for (; distance < capacity(); ++distance) {
    const uint32_t key = at(start + distance).key;
    if (key == selector.key || key == 0) break;
  }
  return distance;
}

Entry Table::find(const objc_selector& selector) const {
  const Entry entry = at(home(selector.hash) + distance_to(selector));
  return entry.key == selector.key ? entry : Entry{};
}

unsigned Table::buckets_probed(const objc_selector& selector) const {
  return std::min(distance_to(selector), capacity() - 1) / kBucketSlots + 1;
}

bool Table::home_is_full(uint32_t hash) const { return at(home(hash) + kBucketSlots - 1).key != 0; }

Arrangement Table::arrange(uint32_t slots, uint32_t new_hash) const {
  std::array<uint32_t, kMostArrangedSlots + 1> hashes;
  size_t count = 0;
  for (uint32_t index = 0; index < capacity(); ++index) {
    if (const Entry entry = at(index); entry.key != 0) hashes[count++] = hash_of(entry);
  }
  hashes[count++] = new_hash;

  Arrangement best{0, UINT32_MAX};
  for (uint32_t seed = 0; seed < kSeedsTried && best.displaced > 0; ++seed) {
    const Hashing hashing = hashing_for(slots, seed);
    std::array<uint8_t, kMostArrangedSlots / kBucketSlots> filled{};
    uint32_t displaced = 0;
    for (const uint32_t hash : std::span{hashes.data(), count}) {
      displaced += ++filled[(hash * hashing.multiplier & hashing.mask) >> IMPEL_BUCKET_SHIFT] > kBucketSlots;
    }
    if (displaced < best.displaced) best = {seed, displaced};
  }
  return best;
}

void Table::insert(Entry entry) const {
  uint32_t index = home(hash_of(entry));
  while (at(index).key != 0) ++index;
  put(index, entry);
}

bool Table::remove(const objc_selector& selector) const {
  const uint32_t index = home(selector.hash) + distance_to(selector);
  if (at(index).key != selector.key) return false;
  close_gap(index);
  return true;
}

void Table::evict_near(uint32_t hash, uint32_t offset) const {
  uint32_t index = home(hash) + offset;
  while (at(index).key == 0) ++index;
  close_gap(index);
}

// Moves later entries back, so that none has an empty slot between it and its home.
void Table::close_gap(uint32_t gap) const {
  put(gap, {});
  for (uint32_t next = gap + 1; at(next).key != 0; ++next) {
    const Entry entry = at(next);
    if (wrap(next - home(hash_of(entry))) < wrap(next - gap)) continue;
    put(gap, entry);
    put(next, {});
    gap = next;
  }
}

void Table::copy_into(Table other) const {
  for (uint32_t index = 0; index < capacity(); ++index) {
    if (const Entry entry = at(index); entry.key != 0) other.insert(entry);
  }
}

}  // namespace impel
