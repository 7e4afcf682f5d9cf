#include "workloads/worker/crew.h"

#include <algorithm>
#include <utility>

namespace impel {

void Crew::launch(std::string activity, std::vector<std::function<void()>> tasks,
                  std::function<std::uint64_t()> heartbeats) {
  Team& team = teams_.emplace_back(Team{std::move(activity), std::move(heartbeats), tasks.size()});
  for (auto& task : tasks) {
    threads_.emplace_back([this, &team, task = std::move(task)] {
      std::exception_ptr error;
      try {
        task();
      } catch (const std::exception&) {
        error = std::current_exception();
      }
      const std::scoped_lock lock{mutex_};
      if (error) error_ = std::move(error);
      --team.running;
      ended_.notify_one();
    });
  }
}

bool Crew::wait_until(Clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  const bool all_ended = ended_.wait_until(lock, deadline, [&] {
    return error_ || std::ranges::all_of(teams_, [](const Team& team) { return team.running == 0; });
  });
  if (error_) std::rethrow_exception(error_);
  if (all_ended) threads_.clear();
  return all_ended;
}

std::optional<std::string> Crew::find_hang(Duration interval, Duration timeout) {
  const std::scoped_lock lock{mutex_};
  for (Team& team : teams_) {
    if (team.running == 0) continue;
    const std::uint64_t heartbeats = team.heartbeats();
    const bool stalled = heartbeats != 0 && heartbeats == std::exchange(team.last_heartbeats, heartbeats);
    team.stalled = stalled ? team.stalled + interval : Duration{};
    if (stalled && team.stalled >= timeout) return team.activity;
  }
  return std::nullopt;
}

}  // namespace impel
