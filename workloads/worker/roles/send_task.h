#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "workloads/measure/trimmed_mean.h"
#include "workloads/model/turns.h"
#include "workloads/worker/plan_sender.h"
#include "workloads/worker/roles/task.h"

namespace impel {

// Goes through the plan's order.
class SendTask final : public Task {
 public:
  // Starts `start` sends into the first phase, and is finished after `limit` sends. `rate` is 0 for no pace.
  SendTask(RunContext& context, Random random, double rate, std::size_t start, std::uint64_t limit);

  void step(Ticks due) override;
  [[nodiscard]] bool is_finished() const override { return left_ == 0; }

  // In a turn of a given length, sends are timed from the tick `timed_from`.
  void begin_turn(const TurnOrder& order, Ticks timed_from);
  [[nodiscard]] bool has_used_its_turn() const {
    return is_finished() || meter.sends.total() >= turn_ends_at_;
  }
  [[nodiscard]] bool has_been_timed() const { return has_been_timed_; }
  [[nodiscard]] const TrimmedMean& batch_costs() const { return *batch_costs_; }

  // For a counts-only run: makes `count` sends, and adds their probes of the caches to each message's.
  void send_counting_probes(std::uint64_t count, std::span<std::uint64_t> probes);

 private:
  // The next stretch of the order that is in one piece: at least one send, and at most `most`.
  std::span<const std::uint32_t> take(std::uint64_t most);
  [[nodiscard]] bool is_past_lead_in(Ticks now) const {
    return now >= timed_from_ && meter.sends.total() >= timed_after_;
  }
  void pass_over(std::uint64_t sends);
  void send_without_repeats(std::uint64_t sends);
  void send_untimed(std::uint64_t sends);
  void send_batch();
  void send_one(Ticks due);

  PlanSender sender_;
  std::size_t block_ = 0;  // where the phase's block starts in the order
  std::size_t position_;   // within it
  std::uint64_t left_in_phase_;
  std::uint64_t left_;
  // Drawn beforehand. Their lengths vary so that the send that is timed alone after each is a random one.
  std::array<std::uint16_t, 251> batch_lengths_;
  std::size_t batches_ = 0;

  // Outside turns these keep their first values, and everything is timed.
  bool times_batches_ = true, times_single_sends_ = true, has_been_timed_ = false;
  Ticks timed_from_ = 0;
  std::uint64_t timed_after_ = 0, turn_ends_at_ = 0, stretch_began_at_ = 0;  // in sends made
  double gap_ = 0;
  std::unique_ptr<TrimmedMean> batch_costs_;
};

}  // namespace impel
