// The role that reads and replaces associated objects.
//
// Writers of one owner and key race freely, so the check orders their writes by a clock that belongs to that
// slot. A write takes a tick before it starts, and stamps its value with another after it returns. A read
// must not give a value that was stamped before the start of a write that has since returned.
#include "workloads/worker/roles/task.h"

namespace impel {
namespace {

struct alignas(64) Slot {
  id owner = nil;
  id assigned = nil;  // under the assign policy the runtime does not keep the value alive, so we do
  std::atomic<std::uint64_t> clock = 0;
  std::atomic<std::uint64_t> newest_returned = 0;  // the latest start of any write that has returned
};

struct Slots {
  std::vector<Slot> slots;
  std::vector<std::uint64_t> keys;  // their addresses are the keys
};

objc_AssociationPolicy to_runtime(AssociationPolicy policy) {
  constexpr objc_AssociationPolicy kPolicies[] = {OBJC_ASSOCIATION_RETAIN, OBJC_ASSOCIATION_COPY,
                                                  OBJC_ASSOCIATION_ASSIGN, OBJC_ASSOCIATION_RETAIN_NONATOMIC,
                                                  OBJC_ASSOCIATION_COPY_NONATOMIC};
  return kPolicies[static_cast<int>(policy)];
}

class Associator final : public Task {
 public:
  Associator(const GroupSetup& setup, std::shared_ptr<Slots> slots, Random random)
      : Task{setup.context, {Instrument::association_read, Instrument::association_write}},
        library_{setup.context.library},
        group_{setup.group},
        policy_{to_runtime(setup.group.policy)},
        shared_{std::move(slots)},
        random_{random} {}

  void prepare() override {
    std::vector<Slot>& slots = shared_->slots;
    if (slots.front().owner) return;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      slots[i].owner = i % group_.keys == 0 ? test_objects().create() : slots[i - 1].owner;
      write(slots[i], key_of(i));
      meter.heartbeats.add();
    }
  }

  void step(Ticks) override {
    constexpr std::uint64_t kLifetimeCheckEvery = 256;
    void* pool = library_.objc_autoreleasePoolPush();
    const std::size_t index = random_.below(shared_->slots.size());
    if (random_.chance(group_.writes)) {
      write(shared_->slots[index], key_of(index));
    } else {
      read(shared_->slots[index], key_of(index));
    }
    library_.objc_autoreleasePoolPop(pool);
    if (meter.association_ops.total() % kLifetimeCheckEvery == 0) check_lifetimes();
    meter.association_ops.add();
  }

 private:
  [[nodiscard]] const TestObjects& test_objects() const { return *context_.inputs.test_objects; }
  [[nodiscard]] void* key_of(std::size_t slot) const { return &shared_->keys[slot % group_.keys]; }

  void write(Slot& slot, void* key) {
    id value = test_objects().create();
    TestObjects::payload(value).home = &slot;
    const std::uint64_t start = ++slot.clock;
    timed(Instrument::association_write,
          [&] { library_.objc_setAssociatedObject(slot.owner, key, value, policy_); });
    TestObjects::payload(value).stamp = ++slot.clock;
    std::uint64_t newest = slot.newest_returned;
    while (newest < start && !slot.newest_returned.compare_exchange_weak(newest, start)) {
    }
    library_.objc_release(policy_ == OBJC_ASSOCIATION_ASSIGN ? std::exchange(slot.assigned, value) : value);
  }

  void read(const Slot& slot, void* key) {
    const std::uint64_t replaced_before = slot.newest_returned;
    id value = nil;
    timed(Instrument::association_read, [&] { value = library_.objc_getAssociatedObject(slot.owner, key); });
    if (!value) return expect(false, "an associated object was missing");
    const TestObjects::Payload& payload = TestObjects::payload(value);
    if (!payload.alive)
      return expect(false, "an associated object was returned after it had been deallocated");
    expect(payload.home == &slot, "an associated object came from another owner or key");
    const std::uint64_t stamp = payload.stamp;
    expect(stamp == 0 || stamp > replaced_before,
           "an associated object was returned after it had been replaced");
  }

  // On an owner that no other thread knows: one value is removed, and one goes when its owner does.
  void check_lifetimes() {
    if (policy_ == OBJC_ASSOCIATION_ASSIGN) return;
    void* pool = library_.objc_autoreleasePoolPush();
    id owner = test_objects().create();
    for (bool& gone : gone_) {
      gone = false;
      id value = test_objects().create(&gone);
      library_.objc_setAssociatedObject(owner, &gone, value, policy_);
      library_.objc_release(value);
      expect(!gone, "an associated object was not kept alive by its owner");
    }
    library_.objc_setAssociatedObject(owner, &gone_[0], nil, policy_);
    expect(!library_.objc_getAssociatedObject(owner, &gone_[0]),
           "setting nil did not remove an associated object");
    library_.objc_release(owner);
    library_.objc_autoreleasePoolPop(pool);
    expect(gone_[0], "an associated object was not released when it was removed");
    expect(gone_[1], "an associated object was not released with its owner");
  }

  const Library& library_;
  const ThreadGroup& group_;
  objc_AssociationPolicy policy_;
  std::shared_ptr<Slots> shared_;
  Random random_;
  bool gone_[2] = {};
};

}  // namespace

Tasks make_associators(const GroupSetup& setup) {
  const ThreadGroup& group = setup.group;
  Tasks tasks;
  std::shared_ptr<Slots> slots;
  for (unsigned i = 0; i < group.count; ++i) {
    if (!slots || !group.shared) {
      slots = std::make_shared<Slots>(Slots{std::vector<Slot>(std::size_t{group.owners} * group.keys),
                                            std::vector<std::uint64_t>(group.keys)});
    }
    tasks.push_back(std::make_unique<Associator>(setup, slots, setup.random_for(i)));
  }
  return tasks;
}

}  // namespace impel
