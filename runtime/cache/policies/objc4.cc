#include "cache/policy.h"

namespace impel::policies {

const Policy objc4{
    .name = "objc4",
    .summary = "Apple's arm64 rule: small tables fill wholly, larger ones to 7/8; doubles and drops",
    .parameters = "initial fill cap",
    .defaults = {.initial = 2, .fill = 0.875, .cap = 65536},
    .decide =
        [](const CacheView& cache, const Parameters& parameters) {
          if (!cache.would_exceed(cache.slots <= 8 ? 1.0 : parameters.fill)) return Decision::add();
          return Decision::drop_entries(std::min(cache.slots * 2, parameters.cap));
        },
};

}  // namespace impel::policies
