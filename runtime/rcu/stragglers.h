// When membarrier fails, probes move to epochs, but nothing interrupts a thread that is inside a restartable
// sequence on another processor. Such a straggler announces no epoch, so nothing may be freed while there can
// be one. A thread is known not to be a straggler once, after the move, it has been seen
// 1. in an epoch section, or calling this code; or
// 2. to be asleep or stopped, or to have been switched out, since the kernel then aborts its sequence; or
// 3. to have ended.
// A thread that has only ever hit caches has no record in the runtime, so the threads are found in /proc.
// Where that cannot be read, a process that has ever had a second thread cannot be proved free of stragglers.
#pragma once

#include <cstdint>
#include <optional>

#include "base/pool.h"

namespace impel {

class Stragglers {
 public:
  struct Thread {
    long proc_id;  // its name in /proc, which may belong to another PID namespace
    long id = 0;   // what gettid() tells the thread itself
    bool is_off_processor = false;
    uint64_t switches = 0;
  };

  // Call this after stop_rseq().
  Stragglers();

  // Looks again at the threads that are still suspected. Never waits for one.
  [[nodiscard]] bool are_gone();

  // Whether the threads have been listed. If that never succeeds, are_gone() is never true.
  [[nodiscard]] bool are_known() const { return suspects_.has_value(); }

 private:
  void examine_proc();

  uint64_t first_epoch_;
  std::optional<PoolVector<Thread>> suspects_;
};

}  // namespace impel
