#include "workloads/worker/turn_gate.h"

#include <thread>

namespace impel {

void TurnGate::wait_for_turn(Thread& thread) {
  std::unique_lock lock{mutex_};
  if (++waiting_ == threads_) {
    // Unlocks before notifying. Otherwise, on a shared core, the woken thread would run only to block on the
    // mutex.
    lock.unlock();
    all_wait_.notify_one();
    lock.lock();
  }
  turn_began_.wait(lock, [&] { return turn_ > thread.turn; });
  thread = {turn_};
}

Ticks TurnGate::start_together() {
  if (++awake_ == threads_) start_ = read_ticks();
  while (start_ == 0) std::this_thread::yield();
  return start_;
}

void TurnGate::begin_turn() {
  {
    const std::scoped_lock lock{mutex_};
    waiting_ = awake_ = have_seen_the_end_ = 0;
    start_ = 0;
    state_ = State::open;
    ++turn_;
  }
  turn_began_.notify_all();
}

bool TurnGate::wait_until_all_wait(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  return all_wait_.wait_until(lock, deadline, [&] { return waiting_ == threads_; });
}

}  // namespace impel
