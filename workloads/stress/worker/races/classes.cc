// Changes to the hierarchy.
#include <fmt/format.h>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// Makes a subclass with a method of its own, sends it everything, and disposes of it. The next one is likely
// to have the same address, so anything that outlives its class gives a wrong answer.
void use_new_class(const Family& family, const std::string& name, Actor& actor, Sender& sender) {
  const std::size_t parent = Family::kDepth - 1;
  const auto inherited = family.stable_messages(parent);
  std::vector<Message> messages{inherited.begin(), inherited.end()};
  Message& own = messages.front();
  own.first_body = actor.random.below(kMethodBodies);
  Class cls =
      subject().create_class(name, family.link(parent), {{own.selector, implementation_of(own.first_body)}});
  id instance = subject().class_createInstance(cls, sizeof(Class));
  for (const Lane& lane : family.lanes()) messages.push_back(actor.pick(lane.messages));
  for (Message& message : messages) message = readdressed(message, instance);

  sender.send(messages);
  actor.dawdle();
  sender.send(messages);
  subject().object_dispose(instance);
  subject().objc_disposeClassPair(cls);
}

}  // namespace

void add_reparenter(Round& round, Family& family) {
  require(subject().class_setSuperclass != nullptr, "the runtime has no class_setSuperclass");
  constexpr unsigned kMoved = Family::kDepth - 1;
  Lane& lane = family.add_lane(
      {.name = "inherited", .methods = 3, .class_methods = 2, .defined_at = kMoved - 1, .sent_from = kMoved});
  Class moved = family.link(kMoved);
  Class original = family.link(kMoved - 1);
  const std::array parents{round.create_class("EvenParent", original, {}),
                           round.create_class("OddParent", original, {})};
  round.at_end([=] { subject().class_setSuperclass(moved, original); });
  round.add_threads("reparent", 1, [&lane, moved, parents](Actor& actor) {
    Sender sender{actor.random};
    while (actor.goes_on()) {
      lane.change([&](Watch::Version version) {
        lane.define_in(parents[version % 2], version);
        subject().class_setSuperclass(moved, parents[version % 2]);
      });
      actor.dawdle();
      if (actor.random.chance(0.25)) sender.send(lane.messages);
    }
  });
}

void add_class_makers(Round& round, const Family& family) {
  for (const char* role : {"Temporary", "Transient"}) {
    round.add_threads("dispose", 1, [&family, name = round.class_name(role)](Actor& actor) {
      Sender sender{actor.random};
      while (actor.goes_on()) use_new_class(family, name, actor, sender);
    });
  }
}

}  // namespace impel
