#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "workloads/input/duration.h"

namespace impel {

// The threads that do a run's work. Only the thread that reports on them may call this class.
class WatchedThreads {
 public:
  using Clock = std::chrono::steady_clock;

  // Starts a thread for each task. `heartbeats` rises while any of them makes progress. Until it first does,
  // they are in our own code and cannot hang.
  void launch(std::string name, std::vector<std::function<void()>> tasks,
              std::function<std::uint64_t()> heartbeats);

  // True once every thread has ended. Rethrows what a task threw.
  bool wait_until(Clock::time_point deadline);

  // Call it once per `interval`. It counts calls instead of reading a clock, so that a suspended machine does
  // not look hung. Returns the name of an activity whose threads have all made no progress for `timeout`.
  [[nodiscard]] std::optional<std::string> find_hang(Duration interval, Duration timeout);

 private:
  struct Activity {
    std::string name;
    std::function<std::uint64_t()> heartbeats;
    std::size_t running = 0;
    std::uint64_t last_heartbeats = 0;
    Duration stalled{};
  };

  std::mutex mutex_;  // guards each activity's `running`, and `error_`
  std::condition_variable ended_;
  std::list<Activity> activities_;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;
};

}  // namespace impel
