// Lets a worker's threads run only during its turns. One other thread begins and ends the turns.
//
// 1. A turn starts when the last thread is awake, so that no thread is charged for another's waking.
// 2. A thread stops only between two operations.
// 3. When a turn is ended, each thread goes on until all have been between operations once. So a thread that
//    is stuck in a long operation meets the same contention as it would without turns.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "workloads/measure/timer.h"

namespace impel {

class TurnGate {
 public:
  // What the gate remembers of one thread.
  struct Thread {
    std::uint64_t turn = 0;
    bool has_seen_the_end = false;
  };

  explicit TurnGate(unsigned threads) : threads_{threads} {}

  // A working thread calls these. wait_for_turn() sleeps, and start_together() gives the turn's first tick.
  void wait_for_turn(Thread& thread);
  Ticks start_together();
  [[nodiscard]] bool must_stop(Thread& thread) {
    if (state_.load(std::memory_order_relaxed) == State::open) [[likely]]
      return false;
    if (!std::exchange(thread.has_seen_the_end, true) && ++have_seen_the_end_ == threads_)
      state_ = State::closed;
    return state_ == State::closed;
  }

  // The other thread calls these. It begins a turn only while all are waiting, and may then read and write
  // whatever they use.
  void begin_turn();
  // 0 until every thread is awake.
  [[nodiscard]] Ticks start() const { return start_; }
  void end_turn() { state_ = State::closing; }
  [[nodiscard]] bool wait_until_all_wait(std::chrono::steady_clock::time_point deadline);

 private:
  enum class State { open, closing, closed };

  const unsigned threads_;
  alignas(64) std::atomic<State> state_ = State::open;
  alignas(64) std::atomic<unsigned> awake_ = 0;
  std::atomic<unsigned> have_seen_the_end_ = 0;
  std::atomic<Ticks> start_ = 0;

  std::mutex mutex_;  // guards the two below
  std::uint64_t turn_ = 0;
  unsigned waiting_ = 0;
  std::condition_variable turn_began_, all_wait_;
};

}  // namespace impel
