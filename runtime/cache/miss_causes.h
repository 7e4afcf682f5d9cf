// Why each miss happened. It keeps a record of every selector that every class has been sent, so it is off
// until something asks for it.
#pragma once

#include <impel/statistics.h>

#include "abi/layout.h"

namespace impel {

// One class's record. Whoever uses it holds the class's cache lock. Note a change to methods whether or not
// the cache holds what it makes wrong: no policy could have avoided the miss that follows.
class MissHistory {
 public:
  explicit MissHistory(Class cls) : cls_(cls) {}

  static bool is_kept() { return is_kept_.load(std::memory_order_relaxed); }
  static void start_keeping() { is_kept_.store(true); }
  static impel_miss_causes totals();
  // For a miss that did not get the lock.
  static void note_contended_miss();

  void note_miss(const objc_selector& selector, bool was_cached) const;
  // Before the policy empties the table.
  void note_drop() const;
  void note_change(std::span<const objc_method> methods) const;
  void note_flush() const;
  void forget() const;

 private:
  static constinit inline std::atomic<bool> is_kept_{false};
  Class cls_;
};

}  // namespace impel
