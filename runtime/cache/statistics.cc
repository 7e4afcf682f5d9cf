// The statistics API.
#include "cache/statistics.h"

#include <bit>
#include <cstring>
#include <functional>

#include "base/counters.h"
#include "base/locks.h"
#include "cache/miss_causes.h"
#include "cache/table.h"
#include "rcu/grace_observer.h"
#include "rcu/reclaim.h"

namespace impel {
namespace {

// What is added to the counters to give this process's own statistics. It wraps.
constinit impel_statistics correction{};

impel_statistics read_counters() {
  const auto& [counters, levels] = counting.own;
  // What is freed is read before what is retired, so that it is never the greater.
  impel_statistics total{.freed = counters->process.freed, .grace_periods = counters->process.grace_periods};
  total.live_tables = levels->tables;
  total.live_bytes = levels->bytes;
  total.retired_bytes = levels->retired_bytes;
  for (const shared::CacheStripe& stripe : counters->stripes) {
    total.retired += stripe.retired;
    total.misses += stripe.misses + stripe.contended_misses;
    total.growths += stripe.growths;
    total.flushes += stripe.flushes;
    total.evictions += stripe.evictions;
    for (size_t i = 0; i < IMPEL_PROBE_LENGTHS; ++i) total.probe_lengths[i] += stripe.probe_lengths[i];
  }
  return total;
}

impel_statistics combine(const impel_statistics& first, const impel_statistics& second, auto operation) {
  using Words = std::array<uint64_t, sizeof(impel_statistics) / sizeof(uint64_t)>;
  Words result;
  std::ranges::transform(std::bit_cast<Words>(first), std::bit_cast<Words>(second), result.begin(),
                         operation);
  return std::bit_cast<impel_statistics>(result);
}

template <typename Statistics>
void copy_out(const Statistics& from, Statistics* to, size_t size) {
  if (to == nullptr) return;
  std::memset(to, 0, size);
  std::memcpy(to, &from, std::min(size, sizeof from));
}

}  // namespace

impel_statistics own_statistics() { return combine(read_counters(), correction, std::plus{}); }

void continue_statistics_from(const impel_statistics& so_far) {
  correction = combine(so_far, read_counters(), std::minus{});
}

}  // namespace impel

using namespace impel;

void impel_get_statistics(impel_statistics* statistics, size_t size) {
  ensure_started();
  copy_out(own_statistics(), statistics, size);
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
