#include "workloads/worker/roles/send_task.h"

namespace impel {
namespace {

// Long enough that reading the timer adds under 1% to the cost of the fastest send.
constexpr std::uint64_t kShortestBatch = 2048;
// When only single sends are timed, the batches between them are this many times shorter.
constexpr std::uint64_t kLatencyDensity = 32;
// The shortest stretch when a workload is sampled. Each skip upsets the branch predictor, so skips must be
// rare.
constexpr std::uint64_t kShortestStretch = 1 << 14;
// Timing a send takes far longer than the send itself. So above kMostRateAllTimed sends per second, a paced
// sender times only kTimedPerSecond of them, each when it is due. The untimed sends in between follow at
// once, some microseconds early.
constexpr double kMostRateAllTimed = 1e6, kTimedPerSecond = 250e3;

}  // namespace

SendTask::SendTask(RunContext& context, Random random, double rate, std::size_t start, std::uint64_t limit)
    : Task{context, {rate > 0 ? Instrument::paced_latency : Instrument::cost, Instrument::latency}},
      sender_{context, meter, context.plan.kind},
      position_{start},
      left_in_phase_{context.plan.phase_length},
      left_{limit} {
  for (std::uint16_t& length : batch_lengths_) length = kShortestBatch + random.below(2 * kShortestBatch);
  if (rate > kMostRateAllTimed) operations_per_step = static_cast<std::uint64_t>(rate / kTimedPerSecond);
}

std::span<const std::uint32_t> SendTask::take(std::uint64_t most) {
  const Plan& plan = context_.plan;
  const std::span stretch{&plan.order[block_ + position_],
                          std::min({most, plan.block_size - position_, left_in_phase_})};
  position_ += stretch.size();
  if (position_ == plan.block_size) position_ = 0;
  left_ -= stretch.size();
  if ((left_in_phase_ -= stretch.size()) == 0) {
    left_in_phase_ = plan.phase_length;
    block_ = (block_ + plan.block_size) % (plan.order.size() - 1);
  }
  return stretch;
}

void SendTask::begin_turn(const TurnOrder& order, Ticks timed_from) {
  using enum TurnOrder::Purpose;
  if (!batch_costs_) batch_costs_ = std::make_unique<TrimmedMean>();
  times_batches_ = order.purpose == cost || order.purpose == everything;
  times_single_sends_ = order.purpose == latency || order.purpose == everything;
  timed_from_ = timed_from;
  timed_after_ =
      meter.sends.total() + static_cast<std::uint64_t>(order.lead_in * static_cast<double>(order.sends));
  // A turn may overrun, since it ends with a whole batch. The excess is subtracted from the next turn.
  turn_ends_at_ += order.sends;
  gap_ = order.gap;
  order.purpose == warm_up ? send_without_repeats(order.skip) : pass_over(order.skip);
}

// Skips sends that would hit. A hit adds nothing to a cache, so this fills the caches as all the sends would,
// in far less time. A cache may drop entries when it grows, so repeats are sent again after each new message
// and in each new stretch.
void SendTask::send_without_repeats(std::uint64_t sends) {
  if (sends == 0) return;
  sender_.refresh();
  std::vector<std::uint32_t> last_sent_in(context_.plan.messages.size());
  std::uint64_t made = 0;
  for (std::uint32_t period = 1; sends > 0; ++period) {
    const auto stretch = take(std::min(sends, kShortestStretch));
    sends -= stretch.size();
    for (const std::uint32_t& message : stretch) {
      if (last_sent_in[message] == period) continue;
      if (last_sent_in[message] == 0) ++period;
      last_sent_in[message] = period;
      sender_.send_all({&message, 1});
      ++made;
    }
    meter.heartbeats.add();
  }
  meter.sends.add(made);
  turn_ends_at_ += made;
}

void SendTask::pass_over(std::uint64_t sends) {
  while (sends > 0) sends -= take(sends).size();
  stretch_began_at_ = meter.sends.total();
}

void SendTask::step(Ticks due) {
  sender_.refresh();
  if (due == 0) send_batch();
  if (left_ > 0) send_one(due);
  if (operations_per_step > 1) send_untimed(std::min(operations_per_step - 1, left_));
  if (const std::uint64_t stretch = meter.sends.total() - stretch_began_at_;
      gap_ > 0 && stretch >= kShortestStretch)
    pass_over(static_cast<std::uint64_t>(gap_ * static_cast<double>(stretch)));
}

void SendTask::send_untimed(std::uint64_t sends) {
  for (std::uint64_t sent = 0; sent < sends;) {
    const auto stretch = take(sends - sent);
    sender_.run_batch(stretch);
    sent += stretch.size();
  }
  meter.sends.add(sends);
}

void SendTask::send_batch() {
  const std::uint64_t drawn = batch_lengths_[batches_++ % batch_lengths_.size()];
  const std::uint64_t length =
      std::min(times_single_sends_ && !times_batches_ ? drawn / kLatencyDensity : drawn, left_);
  const Ticks start = read_ticks();
  for (std::uint64_t sent = 0; sent < length;) {
    const auto stretch = take(length - sent);
    sender_.run_batch(stretch);
    sent += stretch.size();
  }
  const Ticks end = read_ticks();
  if (times_batches_ && is_past_lead_in(start)) {
    record(Instrument::cost, start, end, static_cast<double>(length));
    if (batch_costs_) batch_costs_->add(context_.timer.between(start, end, static_cast<double>(length)));
  }
  meter.sends.add(length);
}

void SendTask::send_one(Ticks due) {
  const std::uint32_t index = take(1).front();
  const auto [start, end] = sender_.send_timed(sender_.generation().sends[index], index);
  if (times_single_sends_ && is_past_lead_in(start)) {
    record(Instrument::latency, start, end);
    if (due != 0) record(Instrument::paced_latency, due, end);
    has_been_timed_ = true;
  }
  meter.sends.add();
}

void SendTask::send_counting_probes(std::uint64_t count, std::span<std::uint64_t> probes) {
  sender_.refresh();
  const auto probe_length = context_.library.impel_probe_length;
  const bool is_super = context_.plan.kind == SendKind::super;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto one = take(1);
    const Send& send = sender_.generation().sends[one.front()];
    if (probe_length) {
      probes[one.front()] += probe_length(
          is_super ? static_cast<objc_super*>(send.receiver)->super_class : isa_of(send.receiver),
          send.selector);
    }
    sender_.send_all(one);
  }
  meter.sends.add(count);
}

}  // namespace impel
