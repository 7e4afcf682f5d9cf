// The role that enters and leaves @synchronized, and checks that it was alone inside.
#include "workloads/worker/roles/task.h"

namespace impel {
namespace {

struct alignas(64) GuardedObject {
  id lock = nil;
  // Atomic only so that a broken lock is a finding and not undefined behaviour.
  std::atomic<const void*> occupant = nullptr;
};

using GuardedObjects = std::shared_ptr<std::vector<GuardedObject>>;

class Synchronizer final : public Task {
 public:
  Synchronizer(RunContext& context, GuardedObjects objects, Random random)
      : Task{context, {Instrument::synchronized}}, objects_{std::move(objects)}, random_{random} {}

  void prepare() override {
    for (GuardedObject& object : *objects_) {
      if (!object.lock) object.lock = context_.inputs.test_objects->create();
      meter.heartbeats.add();
    }
  }

  void step(Ticks) override {
    GuardedObject& object = (*objects_)[random_.below(objects_->size())];
    bool alone = false;
    timed(Instrument::synchronized, [&] {
      context_.library.objc_sync_enter(object.lock);
      alone = object.occupant.load(std::memory_order_relaxed) == nullptr;
      object.occupant.store(this, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);  // or the compiler may drop that store
      alone &= object.occupant.load(std::memory_order_relaxed) == this;
      object.occupant.store(nullptr, std::memory_order_relaxed);
      context_.library.objc_sync_exit(object.lock);
    });
    expect(alone, "two threads were inside @synchronized on one object");
    meter.synchronized_ops.add();
  }

 private:
  GuardedObjects objects_;
  Random random_;
};

}  // namespace

Tasks make_synchronizers(const GroupSetup& setup) {
  Tasks tasks;
  GuardedObjects objects;
  for (unsigned i = 0; i < setup.group.count; ++i) {
    if (!objects || !setup.group.shared)
      objects = std::make_shared<std::vector<GuardedObject>>(setup.group.owners);
    tasks.push_back(std::make_unique<Synchronizer>(setup.context, objects, setup.random_for(i)));
  }
  return tasks;
}

}  // namespace impel
