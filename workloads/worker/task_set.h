#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <thread>
#include <vector>

#include "workloads/worker/roles/task.h"

namespace impel {

// A scenario's tasks, and the two ways to run them: each on a thread of its own, or all on one.
class TaskSet {
 public:
  struct Group {
    const ThreadGroup& spec;
    Tasks tasks;
    std::unique_ptr<std::atomic<bool>> has_worked = std::make_unique<std::atomic<bool>>();

    [[nodiscard]] std::uint64_t heartbeats() const;
  };

  // Leaves out the groups that the runtime cannot serve. With a `send_limit`, each sender makes that many
  // sends from the start of the order; without, they start evenly spread over it.
  TaskSet(RunContext& context, const Scenario& scenario, std::uint64_t seed,
          std::optional<std::uint64_t> send_limit);

  // Registers the selectors and builds the first generation.
  void prepare();

  // The whole life of one task's thread. It waits for start().
  void run_task(const Group& group, Task& task);
  // A counts-only run: makes `sends` sends, with the other tasks' operations at points that the seed
  // determines. Returns the number of cache probes for each message.
  std::vector<std::uint64_t> run_on_one_thread(std::uint64_t sends);
  // The ticks between a paced task's steps.
  [[nodiscard]] double period_of(const ThreadGroup& group, const Task& task) const {
    return context_.timer.ticks_per_second() * static_cast<double>(task.operations_per_step) / group.rate;
  }
  // Waits until the tick `due`, spinning for the last part if `is_punctual`. Returns false if `gives_up`
  // returns true first. From the tick `alert` on, `gives_up` is polled often.
  bool wait_until(Ticks due, bool is_punctual, Meter& meter, auto gives_up, Ticks alert = UINT64_MAX) const {
    // A sleep ends late by about the kernel's timer slack, which would be most of a paced send's latency.
    const double spin_seconds = is_punctual ? 300e-6 : 0;
    constexpr double kShortestSleep = 100e-6, kLongestSleep = 0.01;
    for (Ticks now = read_ticks(); now < due; now = read_ticks()) {
      if (gives_up()) return false;
      const auto seconds_until = [&](Ticks then) {
        return static_cast<double>(then - std::min(now, then)) / context_.timer.ticks_per_second();
      };
      const double sleep = seconds_until(due) - spin_seconds;
      if (sleep <= 0) continue;
      std::this_thread::sleep_for(std::chrono::duration<double>{
          std::min(sleep, std::clamp(seconds_until(alert), kShortestSleep, kLongestSleep))});
      meter.heartbeats.add();
    }
    return true;
  }
  void start();
  void stop() { stop_ = read_ticks(); }

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] const std::vector<Limitation>& limitations() const { return limitations_; }
  [[nodiscard]] std::vector<Pace> paces() const;  // while no thread works
  [[nodiscard]] unsigned size() const;
  [[nodiscard]] std::uint64_t sends() const;
  [[nodiscard]] std::uint64_t heartbeats() const;
  void drain_into(Sample& sample);

 private:
  [[nodiscard]] Tasks make_tasks(const GroupSetup& setup, std::optional<std::uint64_t> send_limit) const;
  [[nodiscard]] bool is_stopped() const { return stop_ != 0; }

  RunContext& context_;
  const Scenario& scenario_;
  std::uint64_t seed_;
  std::optional<TestObjects> test_objects_;
  std::vector<Group> groups_;
  std::vector<Limitation> limitations_;
  Meter own_meter_;
  // 0 until then.
  alignas(64) std::atomic<Ticks> start_ = 0;
  std::atomic<Ticks> stop_ = 0;
};

}  // namespace impel
