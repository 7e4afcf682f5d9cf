// The role that enters and leaves @synchronized, and checks that it was alone inside.
#include "workloads/worker/roles/actor.h"

namespace impel {
namespace {

struct alignas(64) Room {
  id lock = nil;
  // Atomic only so that a broken lock is a finding and not undefined behaviour.
  std::atomic<const void*> occupant = nullptr;
};

using Rooms = std::shared_ptr<std::vector<Room>>;

class Synchronizer final : public Actor {
 public:
  Synchronizer(Stage& stage, Rooms rooms, Random random)
      : Actor{stage, {Instrument::synchronized}}, rooms_{std::move(rooms)}, random_{random} {}

  void prepare() override {
    for (Room& room : *rooms_) {
      if (!room.lock) room.lock = stage_.materials.tokens->create();
      meter.heartbeats.add();
    }
  }

  void step(Ticks) override {
    Room& room = (*rooms_)[random_.below(rooms_->size())];
    bool alone = false;
    timed(Instrument::synchronized, [&] {
      stage_.library.objc_sync_enter(room.lock);
      alone = room.occupant.load(std::memory_order_relaxed) == nullptr;
      room.occupant.store(this, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);  // or the compiler may drop that store
      alone &= room.occupant.load(std::memory_order_relaxed) == this;
      room.occupant.store(nullptr, std::memory_order_relaxed);
      stage_.library.objc_sync_exit(room.lock);
    });
    expect(alone, "two threads were inside @synchronized on one object");
    meter.synchronized_ops.add();
  }

 private:
  Rooms rooms_;
  Random random_;
};

}  // namespace

Actors cast_synchronizers(const Casting& casting) {
  Actors actors;
  Rooms rooms;
  for (unsigned i = 0; i < casting.group.count; ++i) {
    if (!rooms || !casting.group.shared) rooms = std::make_shared<std::vector<Room>>(casting.group.owners);
    actors.push_back(std::make_unique<Synchronizer>(casting.stage, rooms, casting.random_for(i)));
  }
  return actors;
}

}  // namespace impel
