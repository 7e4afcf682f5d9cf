// Grows for collisions, not for load. An entry in its home bucket costs a send the same however full the
// table is, while one that is away costs a mispredicted branch. So a table fills as far as it can with every
// entry at home, and tries other seeds for the hash before it takes more memory.
#include "cache/policy.h"

namespace impel::policies {
namespace {

Decision decide(const CacheView& cache, const Parameters& parameters) {
  if (cache.entries < cache.slots && !cache.table.home_is_full(cache.hash)) return Decision::add();

  const bool crowded = cache.would_exceed(parameters.fill);
  if (cache.entries < cache.slots && cache.slots <= Table::kMostArrangedSlots) {
    const Arrangement best = cache.table.arrange(cache.slots, cache.hash);
    if (best.displaced == 0 || !crowded) return Decision::keep_entries(cache.slots, best.seed);
  }
  if (!crowded) return Decision::add();

  const uint32_t slots = cache.slots * 2;
  if (slots > Table::kMostArrangedSlots) return Decision::keep_entries(slots);
  return Decision::keep_entries(slots, cache.table.arrange(slots, cache.hash).seed);
}

}  // namespace

const Policy adaptive{
    .name = "adaptive",
    .summary = "Rearranges to keep every entry in its home bucket, and grows only when that fails",
    .parameters = "initial fill",
    .decide = decide,
};

}  // namespace impel::policies
