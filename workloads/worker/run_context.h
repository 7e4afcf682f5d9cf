#pragma once

#include <atomic>
#include <concepts>
#include <mutex>
#include <string>
#include <vector>

#include "workloads/measure/timer.h"
#include "workloads/worker/generation.h"

namespace impel {

// What the threads of a run share.
class RunContext {
 public:
  RunContext(const Library& runtime, const Plan& work, const Timer& clock)
      : library{runtime}, plan{work}, timer{clock}, inputs{runtime, work}, generations{inputs} {}

  // Counts a wrong answer. Only the first few are put into words, so a runtime that is always wrong stays
  // fast.
  void report_violation(Meter& meter, std::invocable auto describe) {
    constexpr unsigned kMostDescribed = 5;
    meter.violations.add();
    if (described_.load(std::memory_order_relaxed) >= kMostDescribed || described_++ >= kMostDescribed)
      return;
    const std::scoped_lock lock{mutex_};
    violations_.emplace_back(describe());
  }

  [[nodiscard]] std::vector<std::string> violations() const {
    const std::scoped_lock lock{mutex_};
    return violations_;
  }

  const Library& library;
  const Plan& plan;
  const Timer timer;
  GenerationInputs inputs;
  Generations generations;
  std::atomic<bool> timing = false;  // off during the warm-up, and in a counts-only run

 private:
  std::atomic<unsigned> described_ = 0;
  mutable std::mutex mutex_;
  std::vector<std::string> violations_;
};

}  // namespace impel
