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

// The changer looks too. It often does not, or it would fill every cache before the senders could.
void look_and_dawdle(Actor& actor, Sender& sender, std::span<const Message> messages) {
  actor.dawdle();
  if (actor.random.chance(0.25)) sender.send(messages);
}

}  // namespace

void add_senders(Round& round, const Family& family) {
  round.add_threads("send", scoreboard().senders, [&family](Actor& actor) {
    const std::vector<Message> messages = family.shuffled_messages(actor.random);
    Sender sender{actor.random};
    const std::size_t length = std::min(kBatch, messages.size());
    while (actor.goes_on()) {
      const auto batch =
          std::span{messages}.subspan(actor.random.below(messages.size() - length + 1), length);
      for (unsigned i = 0; i < kBatchesInStep; ++i) sender.send(batch);
    }
  });
}

void add_cache_fillers(Round& round, const Family& family) {
  auto& coldest = round.make<std::atomic<std::size_t>>(0);
  round.add_threads("fill", scoreboard().senders, [&family, &coldest](Actor& actor) {
    Sender sender{actor.random};
    while (actor.goes_on()) {
      std::size_t member = coldest.load(std::memory_order_relaxed);
      if (member == family.size()) return;
      // Ever longer stretches, so that most sends are hits in a table that another thread is outgrowing.
      const auto messages = family.stable_messages(member);
      for (std::size_t length = 1; length <= messages.size(); length += 1 + actor.random.below(16)) {
        sender.send(messages.first(length));
      }
      coldest.compare_exchange_strong(member, member + 1, std::memory_order_relaxed);
    }
  });
}

void add_method_adder(Round& round, const Family& family) {
  round.add_threads("add-method", 1, [&family](Actor& actor) {
    Sender sender{actor.random};
    for (unsigned count = 0; count < kMostAddedMethods && actor.goes_on(); ++count) {
      const Message added{family.instance(family.size() - 1),
                          subject().selector(fmt::format("added{}", count)),
                          static_cast<std::uint32_t>(actor.random.below(kMethodBodies))};
      subject().class_addMethod(family.link(actor.random.below(Family::kDepth)), added.selector,
                                implementation_of(added.first_body), kBodyTypes);
      look_and_dawdle(actor, sender, {&added, 1});
    }
  });
}

void add_overrider(Round& round, Family& family) {
  // Each lane is overridden once in every link below the root, from the top down.
  std::vector<Lane*> changes;
  for (unsigned i = 0; i < 48; ++i) {
    Lane& lane = family.add_lane({.name = fmt::format("overridden{}_", i),
                                  .methods = i % 2,
                                  .class_methods = 1 - i % 2,
                                  .sent_from = Family::kDepth - 1});
    changes.insert(changes.end(), Family::kDepth - 1, &lane);
  }
  round.add_threads("override", 1, [&family, changes](Actor& actor) {
    Sender sender{actor.random};
    for (std::size_t i = 0; i < changes.size() && actor.goes_on(); ++i) {
      Lane& lane = *changes[i];
      lane.change([&](Watch::Version version) { lane.define_in(family.link(version), version); });
      look_and_dawdle(actor, sender, lane.messages);
    }
  });
}

void attach_next_version(Class cls, Lane& lane) {
  if (!subject().impel_attach_categories) {
    return lane.change([&](Watch::Version version) { lane.define_in(cls, version); });
  }
  std::vector<impel_method> methods, class_methods;
  for (const Lane::Slot& slot : lane.slots) {
    (slot.class_side ? class_methods : methods)
        .push_back({slot.selector, function_cast<void (*)()>(slot.at(lane.version + 1)), kBodyTypes});
  }
  const impel_category category{"Stress", methods.data(), methods.size(), class_methods.data(),
                                class_methods.size()};
  lane.change([&](Watch::Version) { subject().impel_attach_categories(cls, &category, 1); });
}

void add_attacher(Round& round, Family& family) {
  const auto depth = static_cast<unsigned>(round.random.below(Family::kDepth));
  Lane& lane = family.add_lane({.name = "attached", .methods = 4, .class_methods = 3, .defined_at = depth});
  lane.watch.appears_at_once = subject().impel_attach_categories != nullptr;
  if (!lane.watch.appears_at_once) scoreboard().emulation.set("a category's methods are replaced one by one");
  round.add_threads("attach", 1, [cls = family.link(depth), &lane](Actor& actor) {
    Sender sender{actor.random};
    while (lane.version < kMostChanges && actor.goes_on()) {
      attach_next_version(cls, lane);
      look_and_dawdle(actor, sender, lane.messages);
    }
  });
}

void add_swizzler(Round& round, Family& family) {
  const auto depth = static_cast<unsigned>(round.random.below(Family::kDepth));
  Lane& lane = family.add_lane({.name = "swizzled", .methods = 2, .class_methods = 1, .defined_at = depth});
  Class cls = family.link(depth);
  // Nobody sends this one. It holds the next implementation for an exchange.
  SEL spare_name = subject().selector("spare");
  subject().class_addMethod(cls, spare_name, implementation_of(0), kBodyTypes);
  const auto swizzle = [cls, spare_name](const Lane::Slot& slot, IMP next, std::uint64_t way) {
    const Subject& runtime = subject();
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
  round.add_threads("swizzle", 1, [&lane, swizzle](Actor& actor) {
    Sender sender{actor.random};
    while (actor.goes_on()) {
      lane.change([&](Watch::Version version) {
        for (const Lane::Slot& slot : lane.slots) swizzle(slot, slot.at(version), actor.random.below(3));
      });
      look_and_dawdle(actor, sender, lane.messages);
    }
  });
}

}  // namespace impel
