#include "cache/policy.h"

namespace impel::policies {

const Policy rehash{
    .name = "rehash",
    .summary = "When full, doubles and keeps its entries",
    .parameters = "initial fill",
    .decide =
        [](const CacheView& cache, const Parameters& parameters) {
          return cache.would_exceed(parameters.fill) ? Decision::keep_entries(cache.slots * 2)
                                                     : Decision::add();
        },
};

}  // namespace impel::policies
