// Each stripe has one seat, in which a monitor is held at the cost of one atomic instruction, and a table for
// the monitors that find the seat taken.
// 1. While any thread holds or awaits a monitor in the table, none may take the seat.
// 2. A monitor enters the table only when it is not in the seat.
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

const void* this_thread() { return __builtin_thread_pointer(); }

class alignas(kCacheLine) MonitorStripe {
 public:
  void enter(const void* key) {
    if (is_seated(key)) {
      ++seat_depth_;
    } else if (!take_seat(key)) {
      enter_table(key);
    }
  }

  bool exit(const void* key) {
    if (!is_seated(key)) return exit_table(key);
    if (--seat_depth_ == 0) leave_seat();
    return true;
  }

  void abandon_others() {
    if (seat_owner_.load() != this_thread()) leave_seat();
    std::vector<const void*> abandoned;
    table_users_.store(0);
    table_.for_each([&](const void* key, const Monitor& monitor) {
      if (monitor.owner != this_thread()) return abandoned.push_back(key);
      table_users_.fetch_add(monitor.depth);
    });
    for (const void* key : abandoned) table_.take(key);
  }

 private:
  [[nodiscard]] bool is_seated(const void* key) const {
    return seat_owner_.load(std::memory_order_relaxed) == this_thread() &&
           seat_.load(std::memory_order_relaxed) == key;
  }

  // Pairs with enter_table(): of a thread that takes the seat and one that comes to the table, one sees the
  // other.
  bool take_seat(const void* key) {
    const void* vacant = nullptr;
    if (table_users_.load(std::memory_order_relaxed) != 0 || !seat_.compare_exchange_strong(vacant, key))
      return false;
    if (table_users_.load() != 0) [[unlikely]] {
      leave_seat();
      return false;
    }
    seat_owner_.store(this_thread(), std::memory_order_relaxed);
    seat_depth_ = 1;
    return true;
  }

  // A plain store, as in Lock::unlock(), so it too can miss a waiter that is just arriving.
  void leave_seat() {
    seat_owner_.store(nullptr, std::memory_order_relaxed);
    seat_.store(nullptr, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (table_users_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake();
  }

  __attribute__((noinline)) void enter_table(const void* key) {
    table_users_.fetch_add(1);
    // Once one sleep has timed out, the seat's holder cannot miss this thread.
    for (const timespec* patience = &kMissedWakeTimeout;;) {
      const uint32_t exits = exits_.load();
      if (seat_.load() == key) {
        if (!futex_wait(exits_, exits, patience)) patience = nullptr;
      } else if (try_table(key)) {
        return;
      } else {
        futex_wait(exits_, exits);
      }
    }
  }

  bool try_table(const void* key) {
    Guard guard{lock_for(Rank::kMonitors, key)};
    Monitor& monitor = table_[key];
    if (monitor.depth > 0 && monitor.owner != this_thread()) {
      monitor.awaited = true;
      return false;
    }
    monitor.owner = this_thread();
    ++monitor.depth;
    return true;
  }

  __attribute__((noinline)) bool exit_table(const void* key) {
    bool awaited = false;
    {
      Guard guard{lock_for(Rank::kMonitors, key)};
      Monitor* monitor = table_.find(key);
      if (monitor == nullptr || monitor->owner != this_thread()) return false;
      awaited = --monitor->depth == 0 && table_.take(key).awaited;
      table_users_.fetch_sub(1);
    }
    if (awaited) wake();
    return true;
  }

  // All of them, since the stripe's sleepers may want different monitors.
  __attribute__((noinline)) void wake() {
    exits_.fetch_add(1);
    futex_wake(exits_, INT_MAX);
  }

  std::atomic<const void*> seat_{nullptr};
  std::atomic<const void*> seat_owner_{nullptr};
  uint32_t seat_depth_ = 0;
  std::atomic<uint32_t> table_users_{0};  // entries not yet matched by an exit, waiting ones included
  std::atomic<uint32_t> exits_{0};        // waiters sleep on this
  PointerMap<Monitor> table_;
};

constinit Immortal<std::array<MonitorStripe, stripe_count(Rank::kMonitors)>> monitor_stripes;

MonitorStripe& monitors_near(const void* key) { return (*monitor_stripes)[stripe_of(Rank::kMonitors, key)]; }

}  // namespace

void enter_monitor(const void* key) { monitors_near(key).enter(key); }

bool exit_monitor(const void* key) { return monitors_near(key).exit(key); }

void abandon_other_threads_monitors() {
  for (MonitorStripe& stripe : *monitor_stripes) stripe.abandon_others();
}

}  // namespace impel
