#include "cache/policy.h"

namespace impel::policies {

const Policy always_grow{
    .name = "always-grow",
    .summary = "When full, doubles and drops its entries",
    .parameters = "initial fill",
    .decide =
        [](const CacheView& cache, const Parameters& parameters) {
          return cache.would_exceed(parameters.fill) ? Decision::drop_entries(cache.slots * 2)
                                                     : Decision::add();
        },
};

}  // namespace impel::policies
