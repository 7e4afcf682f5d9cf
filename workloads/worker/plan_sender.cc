#include "workloads/worker/plan_sender.h"

#include <fmt/format.h>

#include <utility>

namespace impel {

PlanSender::PlanSender(RunContext& context, Meter& meter, SendKind kind)
    : context_{context}, meter_{meter}, dispatch_{DirectSend{context.library.msg_send}} {
  if (kind == SendKind::super) {
    dispatch_ = SuperSend{context.library.objc_msg_lookup_super};
  } else if (!context.library.msg_send) {
    dispatch_ = LookedUpSend{context.library.objc_msg_lookup};
  }
}

const char* PlanSender::function_name(const Library& library, const Plan& plan) {
  if (library.family() == Library::Family::bare_jump) return "bare jump";
  if (plan.kind == SendKind::super) return "objc_msg_lookup_super";
  return library.msg_send && !only_looks_up(library, plan) ? "objc_msgSend" : "objc_msg_lookup";
}

// In a tight loop over empty methods, most of the time goes to mispredicting the jump to the method. The
// branches taken on a cache collision help the predictor guess that jump, so a table with more collisions
// would look faster. In a real program, the methods' own branches give the predictor that information. So
// this loop checks the method's address, and does not jump to it.
[[gnu::noinline, gnu::aligned(64)]] void PlanSender::look_up_each(std::span<const std::uint32_t> indexes) {
  const Lookup* const lookups = generation_->lookups.data();
  const auto look_up = context_.library.objc_msg_lookup;
  // As in send_each(), a message is loaded before the previous one is looked up.
  Lookup next = lookups[indexes.front()];
#pragma GCC unroll 4
  for (const std::uint32_t& index : indexes) {
    const Lookup message = std::exchange(next, lookups[(&index)[1]]);
    const IMP method = look_up(message.receiver, message.selector);
    if (method == message.method) [[likely]]
      continue;
    // A runtime may hand out a stub that leads to the right method.
    const Send& send = generation_->sends[index];
    const std::uint32_t answer = method ? function_cast<Body>(method)(message.receiver, message.selector) : 0;
    if (answer != send.answer) examine(send, index, Watch::State{0}, answer);
  }
}

// Aligned, so that an edit elsewhere in the worker cannot move the loop and change every figure.
template <bool kWatched>
[[gnu::noinline, gnu::aligned(64)]] void PlanSender::send_each(auto dispatch,
                                                               std::span<const std::uint32_t> indexes) {
  const Send* const sends = generation_->sends.data();
  const Watch* const watches = generation_->watches.data();
  // Each send's arguments are loaded before the previous send. After a mispredicted jump they are then in
  // registers, as in a real program, and the wait for our own tables is not charged to the runtime.
  const Send* next = &sends[indexes.front()];
  void* receiver = next->receiver;
  SEL selector = next->selector;
#pragma GCC unroll 4
  for (const std::uint32_t& index : indexes) {
    const Send& send = *std::exchange(next, &sends[(&index)[1]]);
    // Messages that never change share watch 0, which spares a branch that could not be predicted.
    const Watch::State before = kWatched ? watches[send.watch].state() : Watch::State{0};
    const std::uint32_t answer =
        dispatch(std::exchange(receiver, next->receiver), std::exchange(selector, next->selector));
    if (kWatched ? !before.is_settled_at(answer - send.answer) : answer != send.answer) [[unlikely]] {
      examine(send, &send - sends, before, answer);
    }
  }
}

void PlanSender::send_all(std::span<const std::uint32_t> indexes) {
  const bool watched = !context_.plan.lanes.empty();
  std::visit(
      [&](auto dispatch) {
        watched ? this->send_each<true>(dispatch, indexes) : this->send_each<false>(dispatch, indexes);
      },
      dispatch_);
}

PlanSender::Interval PlanSender::send_timed(const Send& send, std::uint32_t index) {
  return std::visit(
      [&](auto dispatch) {
        // Loaded first, so that a miss in our own tables is not taken for the runtime's.
        const Send loaded = send;
        const Watch::State before = generation_->watches[loaded.watch].state();
        const Ticks start = read_ticks();
        const std::uint32_t answer = dispatch(loaded.receiver, loaded.selector);
        const Ticks end = read_ticks();
        if (!before.is_settled_at(answer - loaded.answer)) examine(send, index, before, answer);
        return Interval{start, end};
      },
      dispatch_);
}

void PlanSender::examine(const Send& send, std::uint32_t index, Watch::State before, std::uint32_t answer) {
  const auto report = [&](const char* fault) {
    context_.report_violation(meter_, [&] {
      const Plan::Message& message = context_.plan.messages[index];
      return fmt::format("{}[{} {}] {}", message.method.class_side ? '+' : '-',
                         context_.plan.classes[message.receiver].name,
                         context_.plan.selectors[message.method.selector], fault);
    });
  };
  if (send.watch == 0) return report("was answered by the wrong method");

  using enum Watch::Finding::Kind;
  const auto kind =
      generation_->watches[send.watch].check(before, answer - send.answer, seen_[send.watch]).kind;
  if (kind == old_or_wrong) report("was answered by an old or wrong method after a change had returned");
  if (kind == went_back) report("was answered by an old method after this thread had seen the new category");
}

}  // namespace impel
