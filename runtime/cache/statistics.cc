// The statistics API.
#include <impel/statistics.h>

#include <cstring>

#include "cache/counters.h"
#include "cache/miss_causes.h"
#include "cache/table.h"
#include "rcu/reclaim.h"

namespace impel {
namespace {

constinit std::array<CacheCounters, stripe_count(Rank::kCache)> counters;
constinit TableCounter freed;

template <typename Statistics>
void copy_out(const Statistics& from, Statistics* to, size_t size) {
  if (to == nullptr) return;
  std::memset(to, 0, size);
  std::memcpy(to, &from, std::min(size, sizeof from));
}

}  // namespace

CacheCounters& counters_for(Class cls) { return counters[stripe_of(Rank::kCache, cls)]; }
TableCounter& freed_tables() { return freed; }

}  // namespace impel

using namespace impel;

void impel_get_statistics(impel_statistics* statistics, size_t size) {
  // Read in the reverse of the order in which a table is counted, so that no difference is negative.
  impel_statistics total{.freed = freed.tables.get(), .grace_periods = grace_periods()};
  const uint64_t freed_bytes = freed.bytes.get();
  for (const CacheCounters& stripe : counters) {
    const uint64_t retired = stripe.retired.tables.get();
    const uint64_t retired_bytes = stripe.retired.bytes.get();
    total.retired += retired;
    total.retired_bytes += retired_bytes;
    total.live_tables += stripe.allocated.tables.get() - retired;
    total.live_bytes += stripe.allocated.bytes.get() - retired_bytes;
    total.misses += stripe.misses.get();
    total.growths += stripe.growths.get();
    total.flushes += stripe.flushes.get();
    total.evictions += stripe.evictions.get();
    for (size_t i = 0; i < IMPEL_PROBE_LENGTHS; ++i) total.probe_lengths[i] += stripe.probe_lengths[i].get();
  }
  total.retired_bytes -= freed_bytes;
  copy_out(total, statistics, size);
}

void impel_get_class_statistics(Class cls, impel_class_statistics* statistics, size_t size) {
  impel_class_statistics found{};
  if (cls != nullptr) {
    Guard guard{lock_for(Rank::kCache, cls)};
    found.misses = cls->misses;
    if (const Table table{cls}; !table.is_none()) {
      found.slots = table.capacity();
      found.entries = cls->cache_state.entries;
      found.bytes = table.bytes();
    }
  }
  copy_out(found, statistics, size);
}

void impel_start_counting_miss_causes() { MissHistory::start_keeping(); }

void impel_get_miss_causes(impel_miss_causes* causes, size_t size) {
  copy_out(MissHistory::totals(), causes, size);
}

unsigned impel_probe_length(Class cls, const objc_selector* selector) {
  if (cls == nullptr || selector == nullptr) return 0;
  Guard guard{lock_for(Rank::kCache, cls)};
  return Table{cls}.slots_probed(*selector);
}

void impel_set_grace_period_observer(impel_grace_period_observer observer, void* context) {
  set_grace_period_observer(observer, context);
}

void impel_reclaim() { reclaim(); }
