// A category cannot be detached, so a long storm stays in level memory only by moving on to fresh classes.
//
// 1. A thread uses a generation only while it holds a pointer from current().
// 2. A generation is disposed of after the last such pointer has gone, by a thread that calls
//    dispose_of_abandoned(): never by a sender, whose time is being measured.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "workloads/worker/generation.h"

namespace impel {

class Generations {
 public:
  explicit Generations(const Materials& materials) : materials_{materials} {}

  [[nodiscard]] std::shared_ptr<Generation> current() const;
  // Points `held` at the current generation, and says whether that moved it. One load if it did not.
  bool refresh(std::shared_ptr<Generation>& held) const {
    if (held && held->number == number_.load(std::memory_order_relaxed)) return false;
    held = current();
    return true;
  }

  // Builds the generation after `number` and makes it current. False, at once, if another thread is doing so
  // or has done so.
  bool renew(std::uint64_t number, Meter& meter);
  void dispose_of_abandoned(Meter& meter);

 private:
  const Materials& materials_;
  alignas(64) std::atomic<std::uint64_t> number_ = 0;
  alignas(64) std::mutex building_;
  mutable std::mutex mutex_;  // guards the two below
  std::vector<std::unique_ptr<Generation>> abandoned_;
  std::shared_ptr<Generation> current_;
};

}  // namespace impel
