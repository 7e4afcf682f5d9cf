// A monitor is held in one of two places in the stripe of its key. The stripe's *fast slot* has room for one,
// and costs one atomic instruction and no lock. The stripe's *table*, under its lock, holds the others, and
// has a queue of sleeping threads for each monitor that is awaited, wherever that is held.
// 1. While any monitor is held in the table, none may take the fast slot.
// 2. A monitor is taken in the table only when it is not in the fast slot.
// 3. An exit wakes one sleeper, which competes for the monitor again. No other is woken until it has done so.
// 4. An exit from the fast slot clears it and then looks for requests to be woken. A sleeper makes its
// request and
//    then looks at the slot again. All four steps are sequentially consistent, so one sees the other.
// tests/model/wake_up.pml checks that no sleeper is left asleep.
#include "base/monitor.h"

#include "base/faults.h"
#include "base/futex.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "base/pointer_map.h"
#include "base/thread_data.h"

namespace impel {
namespace {

// On the stack of a thread that waits for a monitor.
struct Sleeper {
  std::atomic<uint32_t> woken{0};
  Sleeper* next = nullptr;
};

struct Monitor {
  const void* owner = nullptr;  // null if it is free, or held in the fast slot
  uint32_t depth = 0;
  bool waking = false;  // a sleeper has been woken, and has not yet tried again
  bool wants_wake = false;
  Sleeper* first = nullptr;
  Sleeper* last = nullptr;

  // One that was woken and lost keeps its place at the front.
  void enqueue(Sleeper& sleeper) {
    const bool was_woken = sleeper.woken.exchange(0, std::memory_order_relaxed) != 0;
    sleeper.next = was_woken ? first : nullptr;
    (was_woken || first == nullptr ? first : last->next) = &sleeper;
    if (sleeper.next == nullptr) last = &sleeper;
  }
};

class alignas(kCacheLine) MonitorStripe {
 public:
  uint32_t enter(const void* key) {
    if (holds_in_fast_slot(key)) return ++fast_depth_;
    return take_fast_slot(key) ? 1 : enter_slowly(key);
  }

  bool exit(const void* key) {
    if (!holds_in_fast_slot(key)) return exit_table(key);
    if (--fast_depth_ != 0) return true;
    clear_fast_slot();
    if (wakes_wanted_.load() != 0) [[unlikely]]
      wake_one(key);
    return true;
  }

  void abandon_others() {
    if (fast_owner_.load() != this_thread()) clear_fast_slot();
    PointerMap<Monitor> inherited = std::move(table_);
    held_in_table_.store(0);
    wakes_wanted_.store(0);
    inherited.for_each([this](const void* key, const Monitor& monitor) {
      if (monitor.owner != this_thread()) return;
      table_[key] = {monitor.owner, monitor.depth};
      held_in_table_.fetch_add(1);
    });
  }

 private:
  [[nodiscard]] bool holds_in_fast_slot(const void* key) const {
    return fast_owner_.load(std::memory_order_relaxed) == this_thread() &&
           fast_key_.load(std::memory_order_relaxed) == key;
  }

  // Pairs with try_enter(): of a thread that takes the fast slot and one that takes the same monitor in the
  // table, one sees the other. A thread that backs out here goes on to enter, so it need wake nobody.
  bool take_fast_slot(const void* key) {
    const void* vacant = nullptr;
    if (held_in_table_.load(std::memory_order_relaxed) != 0 ||
        !fast_key_.compare_exchange_strong(vacant, key)) {
      return false;
    }
    if (held_in_table_.load() != 0) [[unlikely]] {
      clear_fast_slot();
      return false;
    }
    fast_owner_.store(this_thread(), std::memory_order_relaxed);
    fast_depth_ = 1;
    return true;
  }

  void clear_fast_slot() {
    fast_owner_.store(nullptr, std::memory_order_relaxed);
    fast_key_.store(nullptr);
  }

  // Under the lock. Returns the new depth, or 0 if another thread holds the monitor.
  uint32_t try_enter(const void* key, Monitor& monitor) {
    if (monitor.owner != nullptr) return monitor.owner == this_thread() ? ++monitor.depth : 0;
    if (fast_key_.load() == key) return 0;
    if (take_fast_slot(key)) return 1;
    held_in_table_.fetch_add(1);
    if (fast_key_.load() == key) {
      held_in_table_.fetch_sub(1);
      return 0;
    }
    monitor.owner = this_thread();
    return monitor.depth = 1;
  }

  // Under the lock, after any change to a monitor. It may remove the monitor from the table.
  void settle(const void* key, Monitor& monitor) {
    const bool wants_wake = monitor.first != nullptr && !monitor.waking;
    if (wants_wake != std::exchange(monitor.wants_wake, wants_wake))
      wakes_wanted_.fetch_add(wants_wake ? 1 : -1);
    if (monitor.owner == nullptr && monitor.first == nullptr && !monitor.waking) table_.take(key);
  }

  __attribute__((noinline)) uint32_t enter_slowly(const void* key) {
    for (Sleeper sleeper;;) {
      bool is_new_request = false;
      {
        Guard guard{lock_for(Rank::kMonitors, key)};
        Monitor& monitor = table_[key];
        if (sleeper.woken.load(std::memory_order_relaxed) != 0) monitor.waking = false;
        const uint32_t depth = try_enter(key, monitor);
        if (depth == 0) {
          widen(Window::kMonitorSleep);
          monitor.enqueue(sleeper);
        }
        is_new_request = monitor.owner == nullptr && !monitor.wants_wake && !monitor.waking;
        settle(key, monitor);
        if (depth != 0) return depth;
      }
      // The holder of the fast slot may have left before the request was made.
      if (is_new_request && fast_key_.load() != key && !has_fault(Fault::kLostWakeUp)) wake_one(key);
      while (sleeper.woken.load(std::memory_order_relaxed) == 0) futex_wait(sleeper.woken, 0);
    }
  }

  __attribute__((noinline)) bool exit_table(const void* key) {
    Sleeper* sleeper = nullptr;
    {
      Guard guard{lock_for(Rank::kMonitors, key)};
      Monitor* monitor = table_.find(key);
      if (monitor == nullptr || monitor->owner != this_thread()) return false;
      if (--monitor->depth != 0) return true;
      monitor->owner = nullptr;
      held_in_table_.fetch_sub(1);
      sleeper = choose_sleeper(key, *monitor);
    }
    if (sleeper != nullptr) futex_wake(sleeper->woken, 1);
    return true;
  }

  __attribute__((noinline)) void wake_one(const void* key) {
    Sleeper* sleeper = nullptr;
    {
      Guard guard{lock_for(Rank::kMonitors, key)};
      if (Monitor* monitor = table_.find(key)) sleeper = choose_sleeper(key, *monitor);
    }
    if (sleeper != nullptr) futex_wake(sleeper->woken, 1);
  }

  // Under the lock. The sleeper may be gone once that is dropped; waking its address then does no harm.
  Sleeper* choose_sleeper(const void* key, Monitor& monitor) {
    Sleeper* sleeper = monitor.wants_wake ? monitor.first : nullptr;
    if (sleeper != nullptr) {
      monitor.first = sleeper->next;
      monitor.waking = true;
      sleeper->woken.store(1, std::memory_order_relaxed);
    }
    settle(key, monitor);
    return sleeper;
  }

  std::atomic<const void*> fast_key_{nullptr};
  std::atomic<const void*> fast_owner_{nullptr};
  uint32_t fast_depth_ = 0;
  std::atomic<uint32_t> held_in_table_{0};
  std::atomic<int32_t> wakes_wanted_{0};  // monitors in the table that have wants_wake
  PointerMap<Monitor> table_;
};

constinit Immortal<std::array<MonitorStripe, stripe_count(Rank::kMonitors)>> monitor_stripes;

MonitorStripe& monitor_stripe(const void* key) { return (*monitor_stripes)[stripe_of(Rank::kMonitors, key)]; }

}  // namespace

uint32_t enter_monitor(const void* key) { return monitor_stripe(key).enter(key); }

bool exit_monitor(const void* key) { return monitor_stripe(key).exit(key); }

void abandon_other_threads_monitors() {
  for (MonitorStripe& stripe : *monitor_stripes) stripe.abandon_others();
}

}  // namespace impel
