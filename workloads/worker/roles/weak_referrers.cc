// The role that stores, loads and destroys weak references, each thread to an object of its own.
#include "workloads/worker/roles/task.h"

namespace impel {
namespace {

class WeakReferrer final : public Task {
 public:
  explicit WeakReferrer(RunContext& context) : Task{context, {Instrument::weak}}, library_{context.library} {}

  void prepare() override { object_ = context_.inputs.test_objects->create(); }

  void step(Ticks) override {
    constexpr std::uint64_t kZeroingCheckEvery = 256;
    id loaded = nil;
    timed(Instrument::weak, [&] {
      id reference;
      library_.objc_initWeak(&reference, object_);
      loaded = library_.objc_loadWeakRetained(&reference);
      library_.objc_destroyWeak(&reference);
    });
    expect(loaded == object_, "a weak reference to a live object did not give that object");
    library_.objc_release(loaded);
    if (meter.weak_ops.total() % kZeroingCheckEvery == 0) check_zeroing();
    meter.weak_ops.add();
  }

 private:
  void check_zeroing() {
    id reference;
    library_.objc_initWeak(&reference, object_);
    library_.objc_release(object_);
    expect(!library_.objc_loadWeakRetained(&reference), "a weak reference outlived its object");
    library_.objc_destroyWeak(&reference);
    prepare();
  }

  const Library& library_;
  id object_ = nil;
};

}  // namespace

Tasks make_weak_referrers(const GroupSetup& setup) {
  Tasks tasks;
  for (unsigned i = 0; i < setup.group.count; ++i)
    tasks.push_back(std::make_unique<WeakReferrer>(setup.context));
  return tasks;
}

}  // namespace impel
