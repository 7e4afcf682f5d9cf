#include "workloads/plan/plan.h"

namespace impel {

void finish_order(Plan& plan, std::size_t blocks) {
  plan.pass_length = plan.order.size() / blocks;
  // A short order is repeated up to this length, so that a sender seldom wraps around in the middle of a
  // batch.
  constexpr std::size_t kShortestBlock = 4096;
  while (blocks == 1 && plan.order.size() < kShortestBlock) {
    const std::vector<std::uint32_t> again = plan.order;
    plan.order.insert(plan.order.end(), again.begin(), again.end());
  }
  plan.block_size = plan.order.size() / blocks;
  plan.order.reserve(plan.order.size() + 1);
  plan.order.push_back(0);
}

Plan plan_trace(Trace trace) {
  Plan plan{.selectors = std::move(trace.selectors), .is_replay = true, .order = std::move(trace.sends)};
  for (Trace::Class& cls : trace.classes) plan.classes.push_back({std::move(cls.name), cls.superclass});
  const auto body_of = [](std::size_t method) { return static_cast<std::uint16_t>(method % kMethodBodies); };
  for (std::size_t i = 0; i < trace.methods.size(); ++i) {
    const Trace::Method& method = trace.methods[i];
    plan.classes[method.owner].methods.push_back({method.selector, body_of(i), method.class_side});
  }
  for (const Trace::Message& message : trace.messages) {
    plan.messages.push_back(
        {message.receiver, {message.selector, body_of(message.method), message.class_side}});
  }
  finish_order(plan, 1);
  return plan;
}

}  // namespace impel
