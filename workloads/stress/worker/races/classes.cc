// Changes to the hierarchy.
#include <fmt/format.h>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// Makes a subclass with a method of its own, sends it everything, and disposes of it. The next one is likely
// to have the same address, so anything that outlives its class gives a wrong answer.
void use_new_class(const ClassTree& tree, const std::string& name, RacingThread& thread,
                   CheckingSender& sender) {
  const std::size_t parent = ClassTree::kDepth - 1;
  const auto inherited = tree.stable_messages(parent);
  std::vector<Message> messages{inherited.begin(), inherited.end()};
  Message& own = messages.front();
  own.first_body = thread.random.below(kMethodBodies);
  Class cls = stressed_runtime().create_class(name, tree.link(parent),
                                              {{own.selector, implementation_of(own.first_body)}});
  id instance = stressed_runtime().class_createInstance(cls, sizeof(Class));
  for (const MethodGroup& group : tree.groups()) messages.push_back(thread.pick(group.messages));
  for (Message& message : messages) message = readdressed(message, instance);

  sender.send(messages);
  thread.pause_briefly();
  sender.send(messages);
  stressed_runtime().object_dispose(instance);
  stressed_runtime().objc_disposeClassPair(cls);
}

}  // namespace

void add_reparenter(Round& round, ClassTree& tree) {
  require(stressed_runtime().class_setSuperclass != nullptr, "the runtime has no class_setSuperclass");
  constexpr unsigned kMoved = ClassTree::kDepth - 1;
  MethodGroup& group = tree.add_group(
      {.name = "inherited", .methods = 3, .class_methods = 2, .defined_at = kMoved - 1, .sent_from = kMoved});
  Class moved = tree.link(kMoved);
  Class original = tree.link(kMoved - 1);
  const std::array parents{round.create_class("EvenParent", original, {}),
                           round.create_class("OddParent", original, {})};
  round.at_end([=] { stressed_runtime().class_setSuperclass(moved, original); });
  round.add_threads("reparent", 1, [&group, moved, parents](RacingThread& thread) {
    CheckingSender sender{thread.random};
    while (thread.goes_on()) {
      group.change([&](Watch::Version version) {
        group.define_in(parents[version % 2], version);
        stressed_runtime().class_setSuperclass(moved, parents[version % 2]);
      });
      thread.pause_briefly();
      if (thread.random.chance(0.25)) sender.send(group.messages);
    }
  });
}

void add_class_makers(Round& round, const ClassTree& tree) {
  for (const char* role : {"Temporary", "Transient"}) {
    round.add_threads("dispose", 1, [&tree, name = round.class_name(role)](RacingThread& thread) {
      CheckingSender sender{thread.random};
      while (thread.goes_on()) use_new_class(tree, name, thread, sender);
    });
  }
}

}  // namespace impel
