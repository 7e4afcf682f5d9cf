// The role that stores, loads and destroys weak references, each thread to an object of its own.
#include "workloads/worker/roles/actor.h"

namespace impel {
namespace {

class WeakReferrer final : public Actor {
 public:
  explicit WeakReferrer(Stage& stage) : Actor{stage, {Instrument::weak}}, library_{stage.library} {}

  void prepare() override { object_ = stage_.materials.tokens->create(); }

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

Actors cast_weak_referrers(const Casting& casting) {
  Actors actors;
  for (unsigned i = 0; i < casting.group.count; ++i)
    actors.push_back(std::make_unique<WeakReferrer>(casting.stage));
  return actors;
}

}  // namespace impel
