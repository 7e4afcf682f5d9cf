#include "workloads/stress/worker/racing_thread.h"

#include <ctime>
#include <utility>

namespace impel {

using std::memory_order_relaxed;

RacingThread::~RacingThread() {
  leave_out_of_lulls();
  if (steps_ <= kLeastSteps) round_end_.unready.fetch_sub(1, memory_order_relaxed);
  round_end_.is_due.store(true, memory_order_relaxed);
}

void RacingThread::leave_out_of_lulls() {
  if (std::exchange(rests_, false)) round_end_.working.fetch_sub(1, memory_order_relaxed);
}

bool RacingThread::goes_on() {
  if (rests_ && round_end_.is_lull.load(memory_order_relaxed)) {
    round_end_.working.fetch_sub(1, memory_order_relaxed);
    while (round_end_.is_lull.load(memory_order_relaxed)) nap();
    round_end_.working.fetch_add(1, memory_order_relaxed);
  }
  if (steps_ > 0) role_.steps.fetch_add(1, memory_order_relaxed);
  if (++steps_ <= kLeastSteps) return true;
  if (steps_ == kLeastSteps + 1) round_end_.unready.fetch_sub(1, memory_order_relaxed);
  if (!round_end_.is_due.load(memory_order_relaxed)) return true;
  return round_end_.unready.load(memory_order_relaxed) > 0 &&
         !round_end_.is_overdue.load(memory_order_relaxed);
}

void RacingThread::pause_briefly() {
  if (random.below(64) == 0) return nap();
  // Every order of magnitude is as likely as another.
  for (std::uint64_t spins = random.below(1U << random.below(14)); spins > 0; --spins) asm volatile("");
}

void nap() {
  constexpr timespec kLength{0, 10'000};
  nanosleep(&kLength, nullptr);
}

}  // namespace impel
