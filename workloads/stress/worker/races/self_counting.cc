// Weak loads of an object that keeps its own reference count, and so is disposed of regardless of the
// runtime's count. Once object_dispose() has returned, no load may touch the object's memory.
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using OwnCount = std::atomic<std::int64_t>;

// Odd while the loading thread is in a load.
std::atomic<std::uint64_t> loads_begun_and_ended;

OwnCount& own_count(id object) { return *reinterpret_cast<OwnCount*>(reinterpret_cast<Class*>(object) + 1); }

id create_self_counting(Class cls) {
  id object = stressed_runtime().class_createInstance(cls, sizeof(Class) + sizeof(OwnCount));
  new (&own_count(object)) OwnCount{1};
  return object;
}

id retain_own_count(id self, SEL) {
  ++own_count(self);
  return self;
}

BOOL try_to_retain_own_count(id self, SEL) {
  nap();  // so that the last release often comes during a load
  std::int64_t count = own_count(self);
  while (count > 0 && !own_count(self).compare_exchange_weak(count, count + 1)) {
  }
  return count > 0;
}

void release_own_count(id self, SEL) {
  const StressedRuntime& runtime = stressed_runtime();
  if (--own_count(self) > 0) return;
  Class cls = isa_of(self);
  runtime.object_dispose(self);

  // malloc usually gives this the memory that was just freed, so a late load would change its count.
  id successor = runtime.objc_retain_fast_np(create_self_counting(cls));
  const std::uint64_t loads = loads_begun_and_ended.load(std::memory_order_relaxed);
  while (loads % 2 == 1 && loads_begun_and_ended.load(std::memory_order_relaxed) == loads) nap();
  if (runtime.object_getRetainCount_np(successor) != 2) {
    violation("objc_loadWeakRetained, of an object that counts for itself",
              "no write once it has been disposed of",
              "a change to the count of the next object in its memory");
  }
  runtime.object_dispose(successor);
}

}  // namespace

void add_self_counting_referrers(Round& round) {
  const StressedRuntime& runtime = stressed_runtime();
  Class cls = round.create_class("SelfCounting", Nil,
                                 {runtime.method("retain", retain_own_count, "@16@0:8"),
                                  runtime.method("release", release_own_count, "v16@0:8"),
                                  runtime.method("retainWeakReference", try_to_retain_own_count, "C16@0:8")});
  id& variable = round.make<id>(nil);
  round.at_end([&variable] { stressed_runtime().objc_destroyWeak(&variable); });
  round.add_threads("own-count-store", 1, [cls, &variable](RacingThread& thread) {
    while (thread.goes_on()) {
      id object = create_self_counting(cls);
      stressed_runtime().objc_storeWeak(&variable, object);
      nap();
      thread.pause_briefly();
      stressed_runtime().objc_release(object);
    }
  });
  round.add_threads("own-count-load", 1, [&variable](RacingThread& thread) {
    while (thread.goes_on()) {
      loads_begun_and_ended.fetch_add(1, std::memory_order_relaxed);
      id object = stressed_runtime().objc_loadWeakRetained(&variable);
      loads_begun_and_ended.fetch_add(1, std::memory_order_relaxed);
      if (object == nil) nap();
      stressed_runtime().objc_release(object);
    }
  });
}

}  // namespace impel
