// Grows for collisions, not for load. An entry in its home slot costs a send the same however full the table
// is, while one that is away costs a mispredicted branch. So a small table tries other seeds for its hash
// until every entry is at home, and takes more memory only when that fails. A large one cannot be made
// perfect; before it grows, it checks that its old entries are still in use.
#include <bit>
#include <optional>

#include "cache/policy.h"

namespace impel::policies {
namespace {

constexpr uint32_t kSeeds = 256;
constexpr uint32_t kFewSeeds = 8;
// Tables up to this size may double before they are full, if that puts every entry at home.
constexpr uint32_t kLargestEarlyGrowth = 64;
// Tables from this size are emptied, this many times, before they grow without evidence.
constexpr uint32_t kSmallestDoubted = 128;
constexpr uint32_t kMostDrops = 2;

struct Memory {
  uint32_t witness : 28;   // part of the hash of a dropped entry
  uint32_t drops : 2;      // at this size
  uint32_t trusted : 1;    // the witness came back, so this class's entries are a working set
  uint32_t imperfect : 1;  // no seed was found at this size
};

uint32_t witness_of(uint32_t hash) { return hash >> 4; }

// About one seed in e^(n^2 / 2m) is perfect for n entries in m slots, so beyond some n it is no use looking.
std::optional<uint32_t> perfect_seed(const CacheView& cache, uint32_t slots) {
  const uint64_t entries = cache.entries + 1;
  if (slots > Table::kMostArrangedSlots || entries > slots || entries * entries > 12 * slots)
    return std::nullopt;
  // At the present size, the seeds up to the present one failed with earlier entries. Unless some of those
  // have been removed since, they would fail again.
  const uint32_t first = slots == cache.slots ? cache.table.seed() + 1 : 0;
  const Arrangement found = cache.table.arrange(slots, cache.hash, first, kSeeds);
  return found.displaced == 0 ? std::optional{found.seed} : std::nullopt;
}

Decision keep_as_well_as_possible(const CacheView& cache, uint32_t slots) {
  if (slots > Table::kMostArrangedSlots) return Decision::keep_entries(slots);
  return Decision::keep_entries(slots, cache.table.arrange(slots, cache.hash, 0, kFewSeeds).seed);
}

Decision when_full(const CacheView& cache, Memory& memory) {
  if (cache.slots >= kSmallestDoubted && !memory.trusted && memory.drops < kMostDrops) {
    if (memory.drops++ == 0) memory.witness = witness_of(cache.table.first_hash());
    return Decision::drop_entries(cache.slots);
  }
  memory.drops = 0;
  return keep_as_well_as_possible(cache, cache.slots * 2);
}

Decision decide_with(const CacheView& cache, const Parameters& parameters, Memory& memory) {
  if (memory.drops > 0 && witness_of(cache.hash) == memory.witness) memory.trusted = true;
  const bool full = cache.would_exceed(parameters.fill);
  if (!cache.table.home_is_taken(cache.hash) && !(full && memory.imperfect)) return Decision::add();

  if (!memory.imperfect) {
    if (const auto seed = perfect_seed(cache, cache.slots)) return Decision::keep_entries(cache.slots, *seed);
  }
  if (full || (!memory.imperfect && cache.slots <= kLargestEarlyGrowth)) {
    if (const auto seed = perfect_seed(cache, cache.slots * 2)) {
      memory.imperfect = false;
      return Decision::keep_entries(cache.slots * 2, *seed);
    }
  }
  memory.imperfect = true;
  return full ? when_full(cache, memory) : Decision::add();
}

Decision decide(const CacheView& cache, const Parameters& parameters) {
  auto memory = std::bit_cast<Memory>(cache.memory);
  const Decision decision = decide_with(cache, parameters, memory);
  cache.memory = std::bit_cast<uint32_t>(memory);
  return decision;
}

}  // namespace

const Policy adaptive{
    .name = "adaptive",
    .summary = "Keeps small tables free of collisions, and grows large ones only for entries still in use",
    .parameters = "initial fill",
    .defaults = {.initial = 2},
    .decide = decide,
};

}  // namespace impel::policies
