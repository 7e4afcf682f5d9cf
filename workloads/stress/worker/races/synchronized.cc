// @synchronized lets one thread in at a time, is recursive, and leaves nothing behind.
#include <fmt/format.h>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

struct GuardedObject {
  id object = nil;
  // Not atomic, so that a sanitizer checks that the runtime orders the visits.
  const RacingThread* volatile holder = nullptr;
};
using GuardedObjects = std::array<GuardedObject, 3>;

class Synchronized {
 public:
  explicit Synchronized(id object) : object_{object} {
    check("objc_sync_enter", stressed_runtime().objc_sync_enter(object));
  }
  Synchronized(const Synchronized&) = delete;
  Synchronized& operator=(const Synchronized&) = delete;
  ~Synchronized() { check("objc_sync_exit", stressed_runtime().objc_sync_exit(object_)); }

 private:
  static void check(const char* call, int result) {
    if (result != 0) violation(call, "success", fmt::format("error {}", result));
  }

  id object_;
};

// The objects are locked in order, so there is no deadlock of our own making.
void visit(std::span<GuardedObject> all_guarded, RacingThread& thread) {
  const std::size_t index = thread.random.below(all_guarded.size());
  GuardedObject& guarded = all_guarded[index];
  const auto expect = [&guarded](const RacingThread* holder) {
    if (guarded.holder != holder) violation("@synchronized", "one thread inside", "two");
  };
  const Synchronized outer{guarded.object};
  expect(nullptr);
  guarded.holder = &thread;
  {
    const Synchronized again{guarded.object};
  }
  if (index + 1 < all_guarded.size() && thread.random.chance(0.25))
    visit(all_guarded.subspan(index + 1), thread);
  if (thread.random.chance(0.25)) thread.pause_briefly();
  expect(&thread);
  guarded.holder = nullptr;
}

}  // namespace

void add_synchronizers(Round& round, const ClassTree& tree) {
  require(stressed_runtime().objc_sync_enter != nullptr, "the runtime has no objc_sync_enter");
  // A class of their own, since a runtime may change the class of an object that is locked.
  Class cls = round.create_class("Guarded", tree.link(0), {});
  const auto create = [cls] { return stressed_runtime().class_createInstance(cls, sizeof(Class)); };
  GuardedObjects& all_guarded = round.make<GuardedObjects>();
  for (GuardedObject& guarded : all_guarded) guarded.object = create();
  round.at_end([&all_guarded] {
    for (const GuardedObject& guarded : all_guarded) stressed_runtime().object_dispose(guarded.object);
  });
  round.add_threads("synchronize", 3, [&all_guarded, create](RacingThread& thread) {
    while (thread.goes_on()) {
      for (int i = 0; i < 8; ++i) visit(all_guarded, thread);
      GuardedObject passing{create()};
      visit({&passing, 1}, thread);
      stressed_runtime().object_dispose(passing.object);
    }
  });
}

}  // namespace impel
