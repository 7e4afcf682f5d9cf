#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "workloads/worker/run_context.h"

namespace impel {

// Sends messages for one thread, and checks every answer as subject/watch.h describes. The caller counts the
// sends.
class PlanSender {
 public:
  struct Interval {
    Ticks start, end;
  };

  PlanSender(RunContext& context, Meter& meter, SendKind kind);

  // Moves to the current generation. Call it before the first send, and then between batches.
  void refresh() {
    if (context_.generations.refresh(generation_)) seen_.assign(generation_->watches.size(), 0);
  }
  [[nodiscard]] const Generation& generation() const { return *generation_; }

  // `indexes` is a stretch of the plan's order, and is not empty.
  void send_all(std::span<const std::uint32_t> indexes);
  // The measured loop. It is send_all(), except that a replay looks each method up and does not call it.
  void run_batch(std::span<const std::uint32_t> indexes) {
    only_looks_up(context_.library, context_.plan) ? look_up_each(indexes) : send_all(indexes);
  }
  // `send` is that message of the generation's, or a copy for another receiver.
  Interval send_timed(const Send& send, std::uint32_t index);

  [[nodiscard]] static const char* function_name(const Library& library, const Plan& plan);

 private:
  static bool only_looks_up(const Library& library, const Plan& plan) {
    return plan.is_replay && library.objc_msg_lookup;
  }
  void look_up_each(std::span<const std::uint32_t> indexes);
  template <bool kWatched>
  void send_each(auto dispatch, std::span<const std::uint32_t> indexes);
  // For an answer that is not plainly right. `before` was read just before the send.
  [[gnu::cold, gnu::noinline]] void examine(const Send& send, std::uint32_t index, Watch::State before,
                                            std::uint32_t answer);

  RunContext& context_;
  Meter& meter_;
  std::variant<DirectSend, LookedUpSend, SuperSend> dispatch_;
  std::shared_ptr<Generation> generation_;
  std::vector<Watch::Version> seen_;  // for each watch, the newest version met while its change was under way
};

}  // namespace impel
