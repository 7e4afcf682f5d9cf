// A cache growth policy: small tables grow fast, so that a busy class is copied only a few times, and large
// ones double. Copy this file, change decide(), and see how it does:
//
//   impel compare unar --policies adaptive,./policy.c
//   impel compare unar --policies adaptive --sweep ./policy.c:fill=0.5,0.75:small=16,64,256
#include <impel/policy.h>

enum { FILL, SMALL };

static impel_decision decide(const impel_cache* cache, const double* values) {
  if (cache->entries + 1 <= values[FILL] * cache->slots) return (impel_decision){.action = IMPEL_ADD};
  const uint32_t slots = cache->slots * (cache->slots < values[SMALL] ? 4 : 2);
  if (slots > IMPEL_MOST_SLOTS) return (impel_decision){.action = IMPEL_EVICT_ONE};
  return (impel_decision){.action = IMPEL_KEEP_ENTRIES, .slots = slots};
}

const impel_policy impel_cache_policy = {
    .version = IMPEL_POLICY_VERSION,
    .summary = "Quadruples small tables, doubles large ones, and keeps their entries",
    .initial = 4,
    .parameters =
        {
            [FILL] = {.name = "fill", .usual = 0.75, .least = 0.05, .most = 1},
            [SMALL] = {.name = "small", .usual = 32, .least = 0, .most = 65536},
        },
    .decide = decide,
};
