#pragma once

#include <optional>
#include <string>

#include "workloads/worker/cache_observer.h"
#include "workloads/worker/load_runtime.h"
#include "workloads/worker/turn_taker.h"
#include "workloads/worker/watched_threads.h"

namespace impel {

// One run, from set-up to result. The calling thread does none of the work: it keeps time, sends samples and
// looks out for hangs, so the supervisor hears from it whatever the runtime does to the others.
// It must not be destroyed, since its threads may never end.
class Session {
 public:
  Session(RunRequest request, const ConfiguredLibrary& runtime);

  // Throws InputError if the runtime can do none of the work.
  [[nodiscard]] Result run();

 private:
  using Clock = WatchedThreads::Clock;

  void plan();
  void set_up();
  void launch_tasks();
  void warm_up();
  void measure();
  void take_turns();
  void count_exactly();
  void conclude();

  // Runs `task` on a thread of its own, and waits for it.
  void delegate(std::string activity, std::function<void()> task);
  // Keeps reporting until every thread has ended. With a `deadline`, it also returns then, or on a request to
  // stop.
  void attend(std::optional<Clock::time_point> deadline = {});
  // Sends a sample, and looks for a hang or a request to stop.
  void report();
  void send_sample();
  [[nodiscard]] double progress() const;

  RunRequest request_;
  const Library& library_;
  Scenario scenario_;
  Plan plan_;
  std::optional<std::uint64_t> send_limit_;  // of each sender, in a run of a fixed length
  std::optional<RunContext> context_;
  std::optional<TaskSet> tasks_;
  std::optional<TurnTaker> turns_;
  std::optional<CacheObserver> caches_;
  WatchedThreads threads_;

  Phase phase_ = Phase::setting_up;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point last_sample_ = started_;
  Clock::time_point next_sample_ = started_;
  Clock::time_point ends_;  // of a timed run, as far as is known
  Clock::time_point began_;
  std::uint64_t resident_before_ = 0;
  std::uint64_t most_retired_bytes_ = 0;
  std::vector<std::uint64_t> probes_;  // by message, in a counts-only run
  bool stopped_early_ = false;
  bool complete_ = false;
  Result result_;
};

}  // namespace impel
