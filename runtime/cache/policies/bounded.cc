#include "cache/policy.h"

namespace impel::policies {

const Policy bounded{
    .name = "bounded",
    .summary = "Doubles and keeps its entries up to a cap, then evicts one for each new one",
    .parameters = "initial fill cap",
    .defaults = {.cap = 64},
    .decide =
        [](const CacheView& cache, const Parameters& parameters) {
          if (!cache.would_exceed(parameters.fill)) return Decision::add();
          return cache.slots < parameters.cap ? Decision::keep_entries(cache.slots * 2)
                                              : Decision::evict_one();
        },
};

}  // namespace impel::policies
