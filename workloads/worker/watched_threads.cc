#include "workloads/worker/watched_threads.h"

#include <algorithm>
#include <utility>

namespace impel {

void WatchedThreads::launch(std::string name, std::vector<std::function<void()>> tasks,
                            std::function<std::uint64_t()> heartbeats) {
  Activity& activity =
      activities_.emplace_back(Activity{std::move(name), std::move(heartbeats), tasks.size()});
  for (auto& task : tasks) {
    threads_.emplace_back([this, &activity, task = std::move(task)] {
      std::exception_ptr error;
      try {
        task();
      } catch (const std::exception&) {
        error = std::current_exception();
      }
      const std::scoped_lock lock{mutex_};
      if (error) error_ = std::move(error);
      --activity.running;
      ended_.notify_one();
    });
  }
}

bool WatchedThreads::wait_until(Clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  const bool all_ended = ended_.wait_until(lock, deadline, [&] {
    return error_ ||
           std::ranges::all_of(activities_, [](const Activity& activity) { return activity.running == 0; });
  });
  if (error_) std::rethrow_exception(error_);
  if (all_ended) threads_.clear();
  return all_ended;
}

std::optional<std::string> WatchedThreads::find_hang(Duration interval, Duration timeout) {
  const std::scoped_lock lock{mutex_};
  for (Activity& activity : activities_) {
    if (activity.running == 0) continue;
    const std::uint64_t heartbeats = activity.heartbeats();
    const bool stalled = heartbeats != 0 && heartbeats == std::exchange(activity.last_heartbeats, heartbeats);
    activity.stalled = stalled ? activity.stalled + interval : Duration{};
    if (stalled && activity.stalled >= timeout) return activity.name;
  }
  return std::nullopt;
}

}  // namespace impel
