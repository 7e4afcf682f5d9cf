// Lets senders check that a send never gets an out-of-date method while another thread changes it.
//
// One thread changes a class's methods from version to version. Version v of a method uses the body whose
// number is v more than that of its first body. A sender reads state() before a send, and reads started()
// afterwards if the answer was unexpected. The answer's version must lie between those two.
#pragma once

#include <atomic>
#include <cstdint>

#include "workloads/scenario/scenario.h"

namespace impel {

class alignas(64) Watch {
 public:
  using Version = std::uint32_t;  // wraps around

  class State {
   public:
    explicit State(std::uint64_t word) : word_{word} {}
    // The last version whose change had returned.
    [[nodiscard]] Version finished() const { return word_ >> 32; }
    // Whether an answer `distance` bodies after the first is that version's, and no change was under way.
    [[nodiscard]] bool is_settled_at(std::uint32_t distance) const {
      return distance % kMethodBodies == static_cast<std::uint32_t>(word_);
    }

   private:
    std::uint64_t word_;
  };

  // Pairs with the store in end_change(): a send that follows has started after the change returned.
  [[nodiscard]] State state() const { return State{state_.load(std::memory_order_acquire)}; }

  [[nodiscard]] Version started() const {
    // Keeps this load behind the runtime's load of the method. Pairs with the fence in begin_change().
    std::atomic_thread_fence(std::memory_order_acquire);
    return started_.load(std::memory_order_relaxed);
  }

  struct Finding {
    enum class Kind { right, old_or_wrong, went_back };
    Kind kind = Kind::right;
    Version met = 0;  // the version that answered, if it is one of this method's
  };

  // Judges an answer that is_settled_at() did not accept. `newest_met` is the calling thread's own record for
  // this watch: a category appears at once, so no later send of that thread may meet an older one.
  [[nodiscard]] Finding check(State before, std::uint32_t distance, Version& newest_met) const {
    const Version oldest = before.finished();
    const Version newer_allowed = started() - oldest;
    // If the thread was descheduled for so many changes that the bodies wrapped around, any answer could be
    // right.
    if (newer_allowed >= kMethodBodies) return {};
    const Version met = oldest + (distance - oldest) % kMethodBodies;
    if (met - oldest > newer_allowed) return {Finding::Kind::old_or_wrong, met - kMethodBodies};
    if (appears_at_once && met < newest_met) return {Finding::Kind::went_back, met};
    return {Finding::Kind::right, newest_met = met};
  }

  void begin_change(Version next) {
    started_.store(next, std::memory_order_relaxed);
    state_.store(state_.load(std::memory_order_relaxed) | kUnderWay, std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_release);
  }

  void end_change(Version next) {
    state_.store(std::uint64_t{next} << 32 | next % kMethodBodies, std::memory_order_release);
  }

  bool appears_at_once = false;  // set before any thread reads it

 private:
  static constexpr std::uint64_t kUnderWay = 1U << 31;

  std::atomic<std::uint64_t> state_ = 0;
  std::atomic<Version> started_ = 0;
};

}  // namespace impel
