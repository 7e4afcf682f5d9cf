#include "workloads/worker/generation.h"

#include <fmt/format.h>

#include <array>

namespace impel {

Generation::Generation(const GenerationInputs& inputs, std::uint64_t generation, Meter& meter)
    : number{generation}, watches(inputs.plan.watches), inputs_{inputs} {
  const Plan& plan = inputs.plan;
  sends.reserve(plan.messages.size());
  if (inputs.library.family() == Library::Family::bare_jump) {
    for (const Plan::Message& message : plan.messages)
      add_message(message, this, reinterpret_cast<SEL>(const_cast<Body*>(&kBodies[message.method.body])));
    return;
  }
  build_classes(meter);
  for (const Plan::Lane& lane : plan.lanes) {
    for (std::uint32_t i = 0; i < lane.classes; ++i) {
      watches[lane.first_watch + i].appears_at_once =
          lane.is_category && inputs.library.impel_attach_categories;
    }
  }
  std::vector<std::array<void*, 2>> receivers(classes.size());
  for (const Plan::Message& message : plan.messages) {
    void*& receiver = receivers[message.receiver][message.method.class_side];
    if (!receiver) receiver = make_receiver(message);
    add_message(message, receiver, inputs.selectors[message.method.selector]);
    meter.heartbeats.add();
  }
}

void Generation::add_message(const Plan::Message& message, void* receiver, SEL selector) {
  sends.push_back({receiver, selector, answer_of(message.method.body), message.watch});
  if (inputs_.plan.is_replay)
    lookups.push_back({static_cast<id>(receiver), selector, implementation_of(message.method.body)});
}

void Generation::build_classes(Meter& meter) {
  classes.reserve(inputs_.plan.classes.size());
  std::vector<MethodDefinition> methods;
  for (const Plan::Class& cls : inputs_.plan.classes) {
    methods.clear();
    for (const Plan::Method& method : cls.methods) {
      methods.push_back(
          {inputs_.selectors[method.selector], implementation_of(method.body), method.class_side});
    }
    // The prefix also keeps a trace's classes apart from those that the runtime brings, such as Object.
    classes.push_back(inputs_.library.create_class(
        fmt::format("Generation{}_{}", number, cls.name),
        cls.superclass == Plan::kNoClass ? inputs_.above_roots : classes[cls.superclass], methods));
    meter.classes_created.add();
    meter.heartbeats.add();
  }
}

void* Generation::make_receiver(const Plan::Message& message) {
  const Library& library = inputs_.library;
  Class cls = classes[message.receiver];
  const bool class_side = message.method.class_side;
  id object =
      class_side ? reinterpret_cast<id>(cls) : objects_.emplace_back(library.class_createInstance(cls, 0));
  switch (inputs_.plan.kind) {
    case SendKind::plain:
      break;
    case SendKind::super: {
      // In a program, a receiver has had a message before it sends to super. ObjFW relies on that.
      if (library.family() == Library::Family::objfw)
        library.objc_msg_lookup(object, inputs_.selectors[message.method.selector]);
      Class above = classes[inputs_.plan.searched_class(message)];
      return &supers_.emplace_back(objc_super{object, class_side ? isa_of(above) : above});
    }
    case SendKind::forwarded: {
      id proxy = objects_.emplace_back(inputs_.test_objects->create());
      TestObjects::payload(proxy).target = object;
      return proxy;
    }
  }
  return object;
}

void Generation::dispose(Meter& meter) {
  for (id object : objects_) inputs_.library.object_dispose(object);
  // Subclasses first.
  for (; !classes.empty(); classes.pop_back()) {
    inputs_.library.objc_disposeClassPair(classes.back());
    meter.classes_disposed.add();
    meter.heartbeats.add();
  }
}

std::uint64_t Generation::own_bytes() const {
  return sends.size() * sizeof(Send) + lookups.size() * sizeof(Lookup) + watches.size() * sizeof(Watch) +
         supers_.size() * sizeof(objc_super) + (classes.size() + objects_.size()) * sizeof(void*);
}

std::shared_ptr<Generation> Generations::current() const {
  const std::scoped_lock lock{mutex_};
  return current_;
}

bool Generations::renew(std::uint64_t number, Meter& meter) {
  const std::unique_lock building{building_, std::try_to_lock};
  if (!building || number != number_.load(std::memory_order_relaxed)) return false;
  // Outlives the lock below: if it is the last pointer to the old generation, its deleter takes that lock.
  std::shared_ptr<Generation> other{new Generation{inputs_, number + 1, meter},
                                    [this](Generation* abandoned) {
                                      const std::scoped_lock lock{mutex_};
                                      abandoned_.emplace_back(abandoned);
                                    }};
  const std::scoped_lock lock{mutex_};
  current_.swap(other);
  number_.store(number + 1, std::memory_order_relaxed);
  return true;
}

void Generations::dispose_of_abandoned(Meter& meter) {
  std::vector<std::unique_ptr<Generation>> abandoned;
  {
    const std::scoped_lock lock{mutex_};
    abandoned.swap(abandoned_);
  }
  for (const auto& generation : abandoned) generation->dispose(meter);
}

}  // namespace impel
