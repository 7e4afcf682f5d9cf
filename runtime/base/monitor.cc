#include "base/monitor.h"

#include <climits>
#include <vector>

#include "base/futex.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "base/pointer_map.h"

namespace impel {
namespace {

struct Monitor {
  const void* owner = nullptr;
  uint32_t depth = 0;
  bool awaited = false;
};

struct alignas(kCacheLine) MonitorStripe {
  PointerMap<Monitor> held;
  std::atomic<uint32_t> exits{0};  // waiters sleep on this
};

constinit Immortal<std::array<MonitorStripe, stripe_count(Rank::kMonitors)>> monitor_stripes;

const void* this_thread() { return __builtin_thread_pointer(); }

}  // namespace

void enter_monitor(const void* key) {
  const size_t index = stripe_of(Rank::kMonitors, key);
  MonitorStripe& stripe = (*monitor_stripes)[index];
  for (;;) {
    uint32_t exits = 0;
    {
      Guard guard{lock_of(Rank::kMonitors, index)};
      Monitor& monitor = stripe.held[key];
      if (monitor.depth == 0 || monitor.owner == this_thread()) {
        monitor.owner = this_thread();
        ++monitor.depth;
        return;
      }
      monitor.awaited = true;
      exits = stripe.exits.load(std::memory_order_relaxed);
    }
    futex_wait(stripe.exits, exits);
  }
}

bool exit_monitor(const void* key) {
  const size_t index = stripe_of(Rank::kMonitors, key);
  MonitorStripe& stripe = (*monitor_stripes)[index];
  {
    Guard guard{lock_of(Rank::kMonitors, index)};
    Monitor* monitor = stripe.held.find(key);
    if (monitor == nullptr || monitor->owner != this_thread()) return false;
    if (--monitor->depth > 0 || !stripe.held.take(key).awaited) return true;
    stripe.exits.fetch_add(1, std::memory_order_relaxed);
  }
  // All of them, since the stripe's sleepers may want different monitors.
  futex_wake(stripe.exits, INT_MAX);
  return true;
}

void abandon_other_threads_monitors() {
  for (MonitorStripe& stripe : *monitor_stripes) {
    std::vector<const void*> abandoned;
    stripe.held.for_each([&](const void* key, const Monitor& monitor) {
      if (monitor.owner != this_thread()) abandoned.push_back(key);
    });
    for (const void* key : abandoned) stripe.held.take(key);
  }
}

}  // namespace impel
