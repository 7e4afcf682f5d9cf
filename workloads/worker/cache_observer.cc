#include "workloads/worker/cache_observer.h"

#include <algorithm>
#include <tuple>

#include "workloads/model/class_usage.h"

namespace impel {

CacheObserver::CacheObserver(const RunContext& context, bool times_grace_periods) : context_{context} {
  context.library.impel_reclaim();
  context.library.impel_get_statistics(&last_, sizeof last_);
  if (context.library.impel_get_miss_causes)
    context.library.impel_get_miss_causes(&first_causes_, sizeof first_causes_);
  if (!times_grace_periods) return;
  context.library.impel_set_grace_period_observer(
      [](std::uint64_t nanoseconds, void* context) {
        auto& self = *static_cast<CacheObserver*>(context);
        if (self.context_.timing) self.grace_periods_.record(nanoseconds * 1000);
      },
      this);
}

void CacheObserver::drain_into(Sample& sample) {
  impel_statistics now;
  context_.library.impel_get_statistics(&now, sizeof now);
  // Reclaims only after reading the statistics. Otherwise no sample would ever show a retired table.
  context_.library.impel_reclaim();
  sample.cache = {.misses = now.misses - last_.misses,
                  .growths = now.growths - last_.growths,
                  .flushes = now.flushes - last_.flushes,
                  .evictions = now.evictions - last_.evictions,
                  .retired = now.retired - last_.retired,
                  .freed = now.freed - last_.freed,
                  .grace_periods = now.grace_periods - last_.grace_periods,
                  .tables = now.live_tables,
                  .bytes = now.live_bytes,
                  .retired_bytes = now.retired_bytes};
  static_assert(std::tuple_size_v<decltype(CacheCounts::probe_lengths)> == IMPEL_PROBE_LENGTHS);
  std::ranges::transform(now.probe_lengths, last_.probe_lengths, sample.cache->probe_lengths.begin(),
                         std::minus{});
  last_ = now;
  grace_periods_.drain_into(sample.timings[Instrument::grace_period]);
}

void CacheObserver::list_classes(Result& result, std::span<const std::uint64_t> probes) const {
  const auto generation = context_.generations.current();
  std::vector<std::array<std::uint64_t, 2>> class_probes(result.counts_only ? generation->classes.size() : 0);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const Plan::Message& message = context_.plan.messages[i];
    class_probes[context_.plan.searched_class(message)][message.method.class_side] += probes[i];
  }
  std::vector<ClassUsage> all;
  for (std::size_t i = 0; i < generation->classes.size(); ++i) {
    for (const bool meta : {false, true}) {
      impel_class_statistics cache;
      context_.library.impel_get_class_statistics(
          meta ? isa_of(generation->classes[i]) : generation->classes[i], &cache, sizeof cache);
      if (cache.misses == 0 && cache.bytes == 0) continue;
      all.push_back({(meta ? "+" : "") + context_.plan.classes[i].name, cache.misses, cache.bytes,
                     cache.entries, cache.slots});
      if (result.counts_only) all.back().probes = class_probes[i][meta];
    }
  }
  result.most_misses = largest_classes(all, &ClassUsage::misses);
  result.most_bytes = largest_classes(all, &ClassUsage::bytes);
  if (result.counts_only) result.details = {.classes = std::move(all)};
}

void CacheObserver::explain_misses(Result& result, std::uint64_t sends) const {
  if (!context_.library.impel_get_miss_causes) return;
  impel_miss_causes now;
  context_.library.impel_get_miss_causes(&now, sizeof now);
  const auto since = [&](std::uint64_t impel_miss_causes::* cause) {
    return now.*cause - first_causes_.*cause;
  };
  using Causes = impel_miss_causes;
  const MissCauses causes{since(&Causes::first_use), since(&Causes::dropped_by_growth),
                          since(&Causes::evicted), since(&Causes::invalidated),
                          since(&Causes::not_cacheable)};
  result.details->miss_causes = causes;
  result.details->least = {causes.unavoidable(), sends, result.cache->tables * sizeof(void*),
                           now.bytes_for_every_entry};
}

}  // namespace impel
