#include "workloads/worker/cache_observer.h"

#include <algorithm>
#include <tuple>

#include "workloads/model/class_usage.h"

namespace impel {

CacheObserver::CacheObserver(const RunContext& context, bool times_grace_periods) : context_{context} {
  context.library.impel_reclaim();
  context.library.impel_get_statistics(&last_, sizeof last_);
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
  // Afterwards, or no sample would ever show a retired table waiting.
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

void CacheObserver::list_classes(Result& result) const {
  const auto generation = context_.generations.current();
  std::vector<ClassUsage> all;
  for (std::size_t i = 0; i < generation->classes.size(); ++i) {
    for (const bool meta : {false, true}) {
      impel_class_statistics cache;
      context_.library.impel_get_class_statistics(
          meta ? isa_of(generation->classes[i]) : generation->classes[i], &cache, sizeof cache);
      if (cache.misses == 0 && cache.bytes == 0) continue;
      all.push_back({(meta ? "+" : "") + context_.plan.classes[i].name, cache.misses, cache.bytes,
                     cache.entries, cache.slots});
    }
  }
  result.most_misses = largest_classes(all, &ClassUsage::misses);
  result.most_bytes = largest_classes(std::move(all), &ClassUsage::bytes);
}

}  // namespace impel
