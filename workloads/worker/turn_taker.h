#pragma once

#include <functional>
#include <list>

#include "workloads/model/turns.h"
#include "workloads/worker/roles/send_task.h"
#include "workloads/worker/task_set.h"
#include "workloads/worker/turn_gate.h"

namespace impel {

// Runs a scenario's tasks in the turns that the worker is given. Each thread's clock stands still between
// turns and at no other time, so its sleeps and its waits for locks are charged to it.
class TurnTaker {
 public:
  TurnTaker(RunContext& context, const Scenario& scenario, const TaskSet& tasks, TurnSettings settings);

  [[nodiscard]] WorkShape shape() const;
  // The whole life of one task's thread. It never returns.
  void run_task(Task& task);

  // These wait for the threads, and call `keep_alive` every so often while they do.
  void wait_for_threads(const std::function<void()>& keep_alive);
  TurnReport take_turn(TurnOrder order, const std::function<void()>& keep_alive);

  // The cost normally leaves out the slowest batches. `from_cold` keeps them, since they hold the misses that
  // such a run measures.
  [[nodiscard]] TurnTotals totals(bool from_cold);
  // Over the turns that count towards throughput.
  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] std::uint64_t sends() const { return sends_; }

 private:
  struct alignas(64) Thread {
    const TaskSet::Group& group;
    Task& task;
    SendTask* sender;                  // the same task, if it is one
    std::optional<unsigned> own_core;  // an index into the order's cores, for a thread that never sleeps
    TurnGate::Thread at_gate;
    std::vector<unsigned> cores;
    Ticks stopped = 0;
    Ticks waited = 0;  // in all; the schedule of a paced role starts at this tick
    std::uint64_t steps = 0;
    bool has_been_timed = false;
    bool is_warm = false;
    double seconds = 0;                      // of the last turn
    std::unique_ptr<Recorder> load_latency;  // only if it has the offered load
  };

  void move_to_cores(Thread& thread) const;
  void work(Thread& thread, Ticks start);
  void step(Thread& thread, Ticks due) const;
  [[nodiscard]] bool leads(const Thread& thread) const { return &thread.group.spec == lead_; }
  [[nodiscard]] std::uint64_t operations() const;

  RunContext& context_;
  const Scenario& scenario_;
  const TaskSet& tasks_;
  const TurnSettings settings_;
  const ThreadGroup* lead_;  // whose operations are the throughput
  std::list<Thread> threads_;
  unsigned busy_threads_ = 0;
  TurnGate gate_;
  TurnOrder order_;
  double seconds_ = 0;
  std::uint64_t operations_ = 0;
  std::uint64_t sends_ = 0;
};

}  // namespace impel
