// Sends, and the changes to methods that they race with.
#include <fmt/format.h>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

constexpr std::size_t kBatch = 128;
constexpr unsigned kBatchesInStep = 8;
// What is added to a class stays until the round ends, so a round makes only so many changes.
constexpr unsigned kMostChanges = 2000;
constexpr unsigned kMostAddedMethods = 400;

// The thread that changes methods also sends, but only sometimes. Otherwise it would fill every cache before
// the senders could.
void pause_and_sometimes_send(RacingThread& thread, CheckingSender& sender,
                              std::span<const Message> messages) {
  thread.pause_briefly();
  if (thread.random.chance(0.25)) sender.send(messages);
}

}  // namespace

void add_senders(Round& round, const ClassTree& tree) {
  round.add_threads("send", scoreboard().senders, [&tree](RacingThread& thread) {
    const std::vector<Message> messages = tree.shuffled_messages(thread.random);
    CheckingSender sender{thread.random};
    const std::size_t length = std::min(kBatch, messages.size());
    while (thread.goes_on()) {
      const auto batch =
          std::span{messages}.subspan(thread.random.below(messages.size() - length + 1), length);
      for (unsigned i = 0; i < kBatchesInStep; ++i) sender.send(batch);
    }
  });
}

void add_cache_fillers(Round& round, const ClassTree& tree) {
  auto& coldest = round.make<std::atomic<std::size_t>>(0);
  round.add_threads("fill", scoreboard().senders, [&tree, &coldest](RacingThread& thread) {
    CheckingSender sender{thread.random};
    while (thread.goes_on()) {
      std::size_t member = coldest.load(std::memory_order_relaxed);
      if (member == tree.size()) return;
      // Ever longer stretches, so that most sends are hits in a table that another thread is outgrowing.
      const auto messages = tree.stable_messages(member);
      for (std::size_t length = 1; length <= messages.size(); length += 1 + thread.random.below(16)) {
        sender.send(messages.first(length));
      }
      coldest.compare_exchange_strong(member, member + 1, std::memory_order_relaxed);
    }
  });
}

void add_method_adder(Round& round, const ClassTree& tree) {
  round.add_threads("add-method", 1, [&tree](RacingThread& thread) {
    CheckingSender sender{thread.random};
    for (unsigned count = 0; count < kMostAddedMethods && thread.goes_on(); ++count) {
      const Message added{tree.instance(tree.size() - 1),
                          stressed_runtime().selector(fmt::format("added{}", count)),
                          static_cast<std::uint32_t>(thread.random.below(kMethodBodies))};
      stressed_runtime().class_addMethod(tree.link(thread.random.below(ClassTree::kDepth)), added.selector,
                                         implementation_of(added.first_body), kBodyTypes);
      pause_and_sometimes_send(thread, sender, {&added, 1});
    }
  });
}

void add_overrider(Round& round, ClassTree& tree) {
  // Each group is overridden once in every link below the root, from the top down.
  std::vector<MethodGroup*> changes;
  for (unsigned i = 0; i < 48; ++i) {
    MethodGroup& group = tree.add_group({.name = fmt::format("overridden{}_", i),
                                         .methods = i % 2,
                                         .class_methods = 1 - i % 2,
                                         .sent_from = ClassTree::kDepth - 1});
    changes.insert(changes.end(), ClassTree::kDepth - 1, &group);
  }
  round.add_threads("override", 1, [&tree, changes](RacingThread& thread) {
    CheckingSender sender{thread.random};
    for (std::size_t i = 0; i < changes.size() && thread.goes_on(); ++i) {
      MethodGroup& group = *changes[i];
      group.change([&](Watch::Version version) { group.define_in(tree.link(version), version); });
      pause_and_sometimes_send(thread, sender, group.messages);
    }
  });
}

void attach_next_version(Class cls, MethodGroup& group) {
  if (!stressed_runtime().impel_attach_categories) {
    return group.change([&](Watch::Version version) { group.define_in(cls, version); });
  }
  std::vector<impel_method> methods, class_methods;
  for (const MethodGroup::Slot& slot : group.slots) {
    (slot.class_side ? class_methods : methods)
        .push_back({slot.selector, function_cast<void (*)()>(slot.at(group.version + 1)), kBodyTypes});
  }
  const impel_category category{"Stress", methods.data(), methods.size(), class_methods.data(),
                                class_methods.size()};
  group.change([&](Watch::Version) { stressed_runtime().impel_attach_categories(cls, &category, 1); });
}

void add_attacher(Round& round, ClassTree& tree) {
  const auto depth = static_cast<unsigned>(round.random.below(ClassTree::kDepth));
  MethodGroup& group =
      tree.add_group({.name = "attached", .methods = 4, .class_methods = 3, .defined_at = depth});
  group.watch.appears_at_once = stressed_runtime().impel_attach_categories != nullptr;
  if (!group.watch.appears_at_once)
    scoreboard().emulation.set("a category's methods are replaced one by one");
  round.add_threads("attach", 1, [cls = tree.link(depth), &group](RacingThread& thread) {
    CheckingSender sender{thread.random};
    while (group.version < kMostChanges && thread.goes_on()) {
      attach_next_version(cls, group);
      pause_and_sometimes_send(thread, sender, group.messages);
    }
  });
}

void add_swizzler(Round& round, ClassTree& tree) {
  const auto depth = static_cast<unsigned>(round.random.below(ClassTree::kDepth));
  MethodGroup& group =
      tree.add_group({.name = "swizzled", .methods = 2, .class_methods = 1, .defined_at = depth});
  Class cls = tree.link(depth);
  // This selector is never sent. Its method holds the next implementation to be exchanged.
  SEL spare_name = stressed_runtime().selector("spare");
  stressed_runtime().class_addMethod(cls, spare_name, implementation_of(0), kBodyTypes);
  const auto swizzle = [cls, spare_name](const MethodGroup::Slot& slot, IMP next, std::uint64_t way) {
    const StressedRuntime& runtime = stressed_runtime();
    Method method = runtime.class_getInstanceMethod(slot.side_of(cls), slot.selector);
    if (way == 0) {
      runtime.method_setImplementation(method, next);
    } else if (way == 1) {
      runtime.class_replaceMethod(slot.side_of(cls), slot.selector, next, kBodyTypes);
    } else {
      Method spare = runtime.class_getInstanceMethod(cls, spare_name);
      runtime.method_setImplementation(spare, next);
      runtime.method_exchangeImplementations(method, spare);
    }
  };
  round.add_threads("swizzle", 1, [&group, swizzle](RacingThread& thread) {
    CheckingSender sender{thread.random};
    while (thread.goes_on()) {
      group.change([&](Watch::Version version) {
        for (const MethodGroup::Slot& slot : group.slots)
          swizzle(slot, slot.at(version), thread.random.below(3));
      });
      pause_and_sometimes_send(thread, sender, group.messages);
    }
  });
}

}  // namespace impel
