#include "workloads/stress/worker/checking_sender.h"

#include <fmt/format.h>

#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// A wrong answer at most this far behind is taken for an old version of the right method.
constexpr Watch::Version kFarthestBehind = 64;

std::string describe(const Message& message) {
  Class cls = isa_of(message.receiver);
  const bool to_class = stressed_runtime().class_isMetaClass(cls);
  return fmt::format("{}[{} {}]", to_class ? '+' : '-', stressed_runtime().class_getName(cls),
                     stressed_runtime().sel_getName(message.selector));
}

}  // namespace

void CheckingSender::send_by(auto dispatch, std::span<const Message> messages) {
  for (const Message& message : messages) {
    const Watch::State before = message.watch->state();
    const std::uint32_t answer = dispatch(message.receiver, message.selector);
    if (!before.is_settled_at(answer - message.first_body)) [[unlikely]]
      examine(message, before, answer);
  }
  scoreboard().sends.fetch_add(messages.size(), std::memory_order_relaxed);
}

void CheckingSender::send(std::span<const Message> messages) {
  const StressedRuntime& runtime = stressed_runtime();
  const auto as_to_super = [&runtime](id receiver, SEL selector) {
    objc_super super{receiver, isa_of(receiver)};
    return SuperSend{runtime.objc_msg_lookup_super}(&super, selector);
  };
  const std::uint64_t way = random_.below(16);
  if (way == 0 && runtime.objc_msg_lookup_super) return send_by(as_to_super, messages);
  if (!runtime.msg_send || (way == 1 && runtime.objc_msg_lookup))
    return send_by(LookedUpSend{runtime.objc_msg_lookup}, messages);
  send_by(runtime.msg_send, messages);
}

void CheckingSender::examine(const Message& message, Watch::State before, std::uint32_t answer) {
  Watch::Version& newest = newest_seen_[message.watch];
  const auto [kind, met] = message.watch->check(before, answer - message.first_body, newest);
  const Watch::Version oldest = before.finished();
  if (kind == Watch::Finding::Kind::old_or_wrong) {
    violation(
        describe(message),
        oldest == 0
            ? "the method that the class was given"
            : fmt::format("version {} of the method or a later one, as that change had returned", oldest),
        oldest - met <= std::min(oldest, kFarthestBehind) ? fmt::format("version {}", met)
                                                          : "another method");
  }
  if (kind == Watch::Finding::Kind::went_back) {
    violation(
        describe(message),
        fmt::format("category {} or a later one, as this thread had met another of its methods", newest),
        fmt::format("category {}", met));
  }
}

}  // namespace impel
