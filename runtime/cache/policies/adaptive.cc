// Grows for collisions, not for load. An entry in its home slot costs a send the same however full the table
// is, while one that is away costs a mispredicted branch. So a table with a new collision is watched, which
// brings home each entry that is hit. If entries keep taking homes from each other, the table has proved hot.
// A small one then tries other seeds for its hash until every entry is at home, and takes more memory only
// when that fails. A large one cannot be made perfect; before it grows, it checks that its old entries are
// still in use.
#include <bit>
#include <optional>

#include "cache/policy.h"

namespace impel::policies {
namespace {

constexpr uint32_t kSeeds = 256;
// A table is hot after this many hits away from home, and one more for every two entries. By then those hits
// have cost about as much as a search for a seed.
constexpr uint32_t kFewestHitsAway = 8;
// A table may grow to this size before it is full, if that puts every entry at home.
constexpr uint32_t kLargestEarlyGrowth = 128;
// Tables from this size are emptied, this many times, before they grow without evidence.
constexpr uint32_t kSmallestDoubted = 128;
constexpr uint32_t kMostDrops = 2;

struct Memory {
  uint32_t witness : 19;   // part of the hash of a dropped entry
  uint32_t hits_away : 9;  // since the last search
  uint32_t drops : 2;      // at this size
  uint32_t trusted : 1;    // the witness came back, so this class's entries are a working set
  uint32_t imperfect : 1;  // no seed was found at this size
};

uint32_t witness_of(uint32_t hash) { return hash >> 13; }

// About one seed in e^(n^2 / 2m) is perfect for n entries in m slots, so beyond some n it is no use looking.
std::optional<uint32_t> perfect_seed(const CacheView& cache, uint32_t slots) {
  if (cache.entries * cache.entries > 12 * slots) return std::nullopt;
  const Arrangement found = cache.table.arrange(slots, std::nullopt, 0, kSeeds);
  return found.displaced == 0 ? std::optional{found.seed} : std::nullopt;
}

Decision count_and_arrange(const CacheView& cache, Memory& memory) {
  if (++memory.hits_away < kFewestHitsAway + cache.entries / 2) return Decision::add().watching(true);
  memory.hits_away = 0;
  if (memory.imperfect) return Decision::add();
  for (uint32_t slots = cache.slots; slots <= std::max(cache.slots, kLargestEarlyGrowth); slots *= 2) {
    if (const auto seed = perfect_seed(cache, slots)) return Decision::keep_entries(slots, *seed);
  }
  memory.imperfect = true;
  return Decision::add();
}

Decision when_full(const CacheView& cache, Memory& memory) {
  if (cache.slots >= kSmallestDoubted && !memory.trusted && memory.drops < kMostDrops) {
    if (memory.drops++ == 0) memory.witness = witness_of(cache.table.first_hash());
    return Decision::drop_entries(cache.slots);
  }
  memory.drops = 0;
  memory.imperfect = false;
  // Under the same seed, entries with different homes still have different homes.
  return Decision::keep_entries(cache.slots * 2, cache.table.seed());
}

Decision make_room(const CacheView& cache, const Parameters& parameters, Memory& memory) {
  if (memory.drops > 0 && witness_of(cache.hash) == memory.witness) memory.trusted = true;
  const bool collides = cache.table.home_is_taken(cache.hash);
  const bool is_perfect =
      cache.slots <= Table::kMostArrangedSlots && !memory.imperfect && !cache.table.is_watched();
  if (is_perfect && !collides) return Decision::add();
  const Decision decision = cache.would_exceed(parameters.fill) ? when_full(cache, memory) : Decision::add();
  const bool is_disturbed = collides || cache.table.is_watched() || decision.action != Decision::Action::kAdd;
  return decision.watching(is_disturbed &&
                           std::max(cache.slots, decision.slots) <= Table::kMostArrangedSlots);
}

Decision with_memory(const CacheView& cache, auto decide) {
  auto memory = std::bit_cast<Memory>(cache.memory);
  const Decision decision = decide(memory);
  cache.memory = std::bit_cast<uint32_t>(memory);
  return decision;
}

Decision decide(const CacheView& cache, const Parameters& parameters) {
  return with_memory(cache, [&](Memory& memory) { return make_room(cache, parameters, memory); });
}

Decision after_hit_away(const CacheView& cache) {
  return with_memory(cache, [&](Memory& memory) { return count_and_arrange(cache, memory); });
}

}  // namespace

const Policy adaptive{
    .name = "adaptive",
    .summary =
        "Keeps hot, small tables free of collisions, and grows large ones only for entries still in use",
    .parameters = "initial fill",
    .defaults = {.initial = 2},
    .decide = decide,
    .after_hit_away = after_hit_away,
};

}  // namespace impel::policies
