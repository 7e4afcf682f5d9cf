#include "workloads/worker/messenger.h"

#include <fmt/format.h>

#include <utility>

namespace impel {

Messenger::Messenger(Stage& stage, Meter& meter, SendKind kind)
    : stage_{stage}, meter_{meter}, dispatch_{Direct{stage.library.msg_send}} {
  if (kind == SendKind::super) {
    dispatch_ = Super{stage.library.objc_msg_lookup_super};
  } else if (!stage.library.msg_send) {
    dispatch_ = LookedUp{stage.library.objc_msg_lookup};
  }
}

const char* Messenger::function_name(const Library& library, SendKind kind) {
  if (library.family() == Library::Family::bare_jump) return "bare jump";
  if (kind == SendKind::super) return "objc_msg_lookup_super";
  return library.msg_send ? "objc_msgSend" : "objc_msg_lookup";
}

// Aligned, so that an edit elsewhere in the worker cannot move the loop and change every figure.
template <bool kWatched>
[[gnu::noinline, gnu::aligned(64)]] void Messenger::send_each(auto dispatch,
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

void Messenger::send_all(std::span<const std::uint32_t> indexes) {
  const bool watched = !stage_.plan.lanes.empty();
  std::visit(
      [&](auto dispatch) {
        watched ? this->send_each<true>(dispatch, indexes) : this->send_each<false>(dispatch, indexes);
      },
      dispatch_);
}

Messenger::Interval Messenger::send_timed(const Send& send, std::uint32_t index) {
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

void Messenger::examine(const Send& send, std::uint32_t index, Watch::State before, std::uint32_t answer) {
  const auto report = [&](const char* fault) {
    stage_.report_violation(meter_, [&] {
      const Plan::Message& message = stage_.plan.messages[index];
      return fmt::format("{}[{} {}] {}", message.method.class_side ? '+' : '-',
                         stage_.plan.classes[message.receiver].name,
                         stage_.plan.selectors[message.method.selector], fault);
    });
  };
  if (send.watch == 0) return report("was answered by the wrong method");

  const Watch& watch = generation_->watches[send.watch];
  const Watch::Version oldest = before.finished();
  const Watch::Version allowed = watch.started() - oldest;
  // A sender that lost the processor for a whole round of the bodies cannot tell which version it met.
  if (allowed >= kMethodBodies) return;
  const Watch::Version ahead = (answer - send.answer - oldest) % kMethodBodies;
  if (ahead > allowed) return report("was answered by an old or wrong method after a change had returned");
  if (!watch.appears_at_once) return;
  if (oldest + ahead < seen_[send.watch])
    return report("was answered by an old method after this thread had seen the new category");
  seen_[send.watch] = oldest + ahead;
}

}  // namespace impel
