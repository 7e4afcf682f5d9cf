// Workers that are alive together and take short turns on the same cores. Whatever changes the machine's
// speed then changes it for all of them, and cancels in their ratios.
#pragma once

#include <memory>
#include <random>
#include <vector>

#include "workloads/run/worker_process.h"

namespace impel {

// One worker has ended without a result. `index` counts from the first that was added.
struct WorkerLost {
  std::size_t index;
  RunOutcome outcome;
};

// Every function may throw WorkerLost. One thread makes all the calls.
class TurnTaking {
 public:
  struct Figures {
    Result result;
    TurnTotals totals;
  };

  // Each worker is timed for about `duration`, or for its passes if that is zero. See TurnSettings for
  // `one_body`.
  TurnTaking(Duration duration, bool one_body, std::uint64_t seed, std::stop_token stop);
  ~TurnTaking();

  // Starts a worker, which sets itself up meanwhile. All must have the same workload.
  void add(RunRequest request, bool harness_only = false, std::optional<OfferedLoad> load = {});
  // Waits until that worker has set itself up.
  const WorkShape& shape_of(std::size_t index);
  [[nodiscard]] std::vector<Figures> run();

 private:
  struct Worker {
    std::unique_ptr<WorkerProcess> process;
    bool harness_only = false;
    std::optional<WorkShape> shape;
    TurnReport total;  // of the present stage
  };

  void choose_cores();
  void change_core();
  void replay_from_cold();
  void take_turns_by_sends();
  void warm_up_at_once(TurnOrder order);
  void take_stage_by_sends(TurnOrder::Purpose purpose, Duration turn, Duration total);
  void take_turns_by_time();

  // Gives each worker one turn, in a new random order.
  void take_round(const TurnOrder& order);
  void take_turn(std::size_t index, TurnOrder order);
  Json await(std::size_t index, std::string_view kind);
  // The time that the fastest worker has spent in this stage, or a fixed fraction of the slowest's if that is
  // more.
  [[nodiscard]] double seconds_taken() const;

  const Duration duration_;
  const bool one_body_;
  const std::stop_token stop_;
  std::mt19937_64 random_;
  const double schedule_offset_ = std::uniform_real_distribution{}(random_);
  const std::vector<unsigned> usable_cores_;
  std::vector<Worker> workers_;
  std::vector<unsigned> cores_;
  bool offers_load_ = false;
  double rest_share_ = 0;  // after a turn, how long to leave the cores idle, as a share of it
  std::uint64_t rounds_ = 0;
  double seconds_a_send_ = 0;  // so far, as seconds_taken() has it
};

}  // namespace impel
