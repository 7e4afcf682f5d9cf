#include "cache/policy.h"

namespace impel::policies {

const Policy slow_grow{
    .name = "slow-grow",
    .summary = "When full, drops its entries, and doubles every other time",
    .parameters = "initial fill",
    .decide =
        [](const CacheView& cache, const Parameters& parameters) {
          if (!cache.would_exceed(parameters.fill)) return Decision::add();
          return Decision::drop_entries(cache.times_full % 2 == 0 ? cache.slots * 2 : cache.slots);
        },
};

}  // namespace impel::policies
