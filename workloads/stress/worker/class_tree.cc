#include "workloads/stress/worker/class_tree.h"

#include <fmt/format.h>

namespace impel {
namespace {

constexpr double kOverrideChance = 0.125;

id receiver_for(id instance, bool class_side) {
  return class_side ? reinterpret_cast<id>(isa_of(instance)) : instance;
}

}  // namespace

void MethodGroup::define_in(Class cls, Watch::Version which) const {
  for (const Slot& slot : slots) {
    // GCC's class_replaceMethod would replace an inherited method in the superclass.
    if (stressed_runtime().class_addMethod(slot.side_of(cls), slot.selector, slot.at(which), kBodyTypes))
      continue;
    stressed_runtime().class_replaceMethod(slot.side_of(cls), slot.selector, slot.at(which), kBodyTypes);
  }
}

ClassTree::ClassTree(Round& round, Shape shape, const std::string& prefix) : round_{round} {
  std::vector<SEL> selectors;
  for (unsigned i = 0; i < shape.selectors; ++i) {
    selectors.push_back(stressed_runtime().selector(fmt::format("stable{}", i)));
  }
  add_member(prefix + "Root", 0, selectors);
  for (unsigned i = 1; i < kDepth; ++i) add_member(fmt::format("{}Link{}", prefix, i), i - 1, selectors);
  for (unsigned i = 0; i < shape.leaves; ++i) {
    add_member(fmt::format("{}Leaf{}", prefix, i), kDepth - 1, selectors);
  }
}

ClassTree::~ClassTree() {
  for (const Member& member : members_) stressed_runtime().object_dispose(member.instance);
}

void ClassTree::add_member(const std::string& role, std::size_t parent, const std::vector<SEL>& selectors) {
  const auto is_class_side = [](std::size_t index) { return index % 4 == 3; };
  const bool is_root = members_.empty();
  std::vector<MethodDefinition> methods;
  std::vector<std::uint32_t> bodies;
  for (std::size_t i = 0; i < selectors.size(); ++i) {
    if (is_root || round_.random.chance(kOverrideChance)) {
      bodies.push_back(round_.random.below(kMethodBodies));
      methods.push_back({selectors[i], implementation_of(bodies.back()), is_class_side(i)});
    } else {
      bodies.push_back(members_[parent].messages[i].first_body);
    }
  }
  Class cls = round_.create_class(role, is_root ? Nil : members_[parent].cls, methods);
  Member& member =
      members_.emplace_back(Member{cls, stressed_runtime().class_createInstance(cls, sizeof(Class))});
  for (std::size_t i = 0; i < selectors.size(); ++i) {
    member.messages.push_back({receiver_for(member.instance, is_class_side(i)), selectors[i], bodies[i]});
  }
}

MethodGroup& ClassTree::add_group(const MethodGroupShape& shape) {
  MethodGroup& group = groups_.emplace_back();
  const std::uint32_t first_body = shape.first_body.value_or(round_.random.below(kMethodBodies));
  for (unsigned i = 0; i < shape.methods + shape.class_methods; ++i) {
    const MethodGroup::Slot slot{stressed_runtime().selector(fmt::format("{}{}", shape.name, i)),
                                 i >= shape.methods, first_body + i * kBodySpacing};
    group.slots.push_back(slot);
    for (const Member& member : std::span{members_}.subspan(shape.sent_from)) {
      group.messages.push_back(
          {receiver_for(member.instance, slot.class_side), slot.selector, slot.first_body, &group.watch});
    }
  }
  group.define_in(link(shape.defined_at), 0);
  return group;
}

std::vector<Message> ClassTree::shuffled_messages(Random& random) const {
  std::vector<Message> all;
  for (const Member& member : members_) all.insert(all.end(), member.messages.begin(), member.messages.end());
  for (const MethodGroup& group : groups_)
    all.insert(all.end(), group.messages.begin(), group.messages.end());
  random.shuffle_front(all, all.size());
  return all;
}

Message readdressed(Message message, id instance) {
  message.receiver = receiver_for(instance, stressed_runtime().class_isMetaClass(isa_of(message.receiver)));
  return message;
}

}  // namespace impel
