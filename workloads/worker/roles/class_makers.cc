// The roles that create and dispose of classes: classes and renew.
#include <fmt/format.h>

#include <numeric>
#include <thread>

#include "workloads/worker/plan_sender.h"
#include "workloads/worker/roles/task.h"

namespace impel {
namespace {

using MessagesByReceiver = std::shared_ptr<const std::vector<std::uint32_t>>;

// Subclasses a class that others are sending to and changing, fills the subclass's caches, and disposes of
// it.
class Subclasser final : public Task {
 public:
  Subclasser(RunContext& context, MessagesByReceiver messages, std::string name, Random random)
      : Task{context, {Instrument::class_lifecycle}},
        sender_{context, meter, SendKind::plain},
        messages_{std::move(messages)},
        name_{std::move(name)},
        random_{random} {}

  void step(Ticks) override {
    sender_.refresh();
    const auto indexes = messages_of_some_leaf();
    timed(Instrument::class_lifecycle, [&] { live_and_die(indexes); });
    meter.classes_created.add();
    meter.classes_disposed.add();
    meter.sends.add(kRounds * indexes.size());
  }

 private:
  static constexpr std::size_t kMostMessages = 64;
  static constexpr std::size_t kRounds = 2;  // a miss, then a hit

  std::span<const std::uint32_t> messages_of_some_leaf() {
    const auto receiver_of = [&](std::uint32_t index) { return context_.plan.messages[index].receiver; };
    const auto all =
        std::ranges::equal_range(*messages_, receiver_of(random_.below(messages_->size())), {}, receiver_of);
    const std::size_t count = std::min(all.size(), kMostMessages);
    return {all.begin() + static_cast<std::ptrdiff_t>(random_.below(all.size() - count + 1)), count};
  }

  void live_and_die(std::span<const std::uint32_t> indexes) {
    const Library& library = context_.library;
    const Generation& generation = sender_.generation();
    // Each subclass overrides a method in its own way, which shows up anything left behind by an earlier one.
    const Plan::Message& first = context_.plan.messages[indexes.front()];
    const std::uint32_t own_body = meter.classes_created.total() % kMethodBodies;
    Class cls = library.create_class(
        name_, generation.classes[context_.plan.searched_class(first)],
        {{generation.sends[indexes.front()].selector, implementation_of(own_body), first.method.class_side}});
    id instance = library.class_createInstance(cls, 0);
    for (std::size_t round = 0; round < kRounds; ++round) {
      for (const std::uint32_t index : indexes) {
        Send send = generation.sends[index];
        send.receiver = context_.plan.messages[index].method.class_side ? static_cast<void*>(cls) : instance;
        if (index == indexes.front()) send = {send.receiver, send.selector, answer_of(own_body), 0};
        sender_.send_timed(send, index);
      }
    }
    library.object_dispose(instance);
    library.objc_disposeClassPair(cls);
  }

  PlanSender sender_;
  MessagesByReceiver messages_;
  std::string name_;
  Random random_;
};

// Replaces the whole graph, so that the senders fill cold caches side by side and the old ones are freed.
class Renewer final : public Task {
 public:
  explicit Renewer(RunContext& context) : Task{context, {}} {}

  void step(Ticks) override {
    Generations& generations = context_.generations;
    const std::uint64_t number = generations.current()->number;
    if (!generations.renew(number, meter)) std::this_thread::yield();
    generations.dispose_of_abandoned(meter);
  }
};

}  // namespace

Tasks make_subclassers(const GroupSetup& setup) {
  const Plan& plan = setup.context.plan;
  auto messages = std::make_shared<std::vector<std::uint32_t>>(plan.messages.size());
  std::iota(messages->begin(), messages->end(), 0);
  std::ranges::sort(*messages, {},
                    [&](std::uint32_t index) { return std::pair{plan.messages[index].receiver, index}; });
  Tasks tasks;
  for (unsigned i = 0; i < setup.group.count; ++i) {
    tasks.push_back(std::make_unique<Subclasser>(setup.context, messages,
                                                 fmt::format("ImpelSubclass{}_{}", setup.group_index, i),
                                                 setup.random_for(i)));
  }
  return tasks;
}

Tasks make_renewers(const GroupSetup& setup) {
  Tasks tasks;
  for (unsigned i = 0; i < setup.group.count; ++i) tasks.push_back(std::make_unique<Renewer>(setup.context));
  return tasks;
}

}  // namespace impel
