#pragma once

#include <atomic>

#include "workloads/plan/random.h"
#include "workloads/stress/scoreboard.h"

namespace impel {

// When the threads of a round rest and stop. Relaxed, so that it hides no race from a sanitizer.
struct RoundEnd {
  std::atomic<bool> is_due = false;
  std::atomic<unsigned> unready = 0;     // threads that have yet to take their least number of steps
  std::atomic<bool> is_overdue = false;  // then nobody waits for those any longer
  std::atomic<bool> is_lull = false;     // each thread rests at the end of its step
  std::atomic<unsigned> working = 0;     // threads that a lull has to wait for
};

// One thread's part in a round. Its work is a loop: `while (thread.goes_on()) ...`.
class RacingThread {
 public:
  static constexpr std::uint64_t kLeastSteps = 16;

  RacingThread(RoundEnd& round_end, Scoreboard::Role& role, std::uint64_t seed)
      : random{seed, 0}, round_end_{round_end}, role_{role} {
    round_end.working.fetch_add(1, std::memory_order_relaxed);
  }
  RacingThread(const RacingThread&) = delete;
  RacingThread& operator=(const RacingThread&) = delete;
  // A thread that runs out of work ends the round for all threads.
  ~RacingThread();

  [[nodiscard]] bool goes_on();

  // For a thread that others wait for in the middle of their steps.
  void leave_out_of_lulls();

  // Pauses for a random time, usually a few microseconds at most, to vary how this thread's steps overlap
  // with others'.
  void pause_briefly();

  template <typename Items>
  auto& pick(Items& items) {
    return items[random.below(std::size(items))];
  }

  Random random;

 private:
  RoundEnd& round_end_;
  Scoreboard::Role& role_;
  std::uint64_t steps_ = 0;
  bool rests_ = true;
};

// Gives up the processor for some tens of microseconds, or until a signal. Safe in a signal handler.
void nap();

}  // namespace impel
