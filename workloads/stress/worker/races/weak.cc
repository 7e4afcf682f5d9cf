// Weak references read nil from the moment that the last release begins, and otherwise a live object.
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

constexpr unsigned kLoadsInStep = 16;

using Variables = std::array<id, 2>;

void store_and_let_die(id& variable, TrackedObjects& tracked, RacingThread& thread) {
  const StressedRuntime& runtime = stressed_runtime();
  // The other runtimes rely on Foundation for weak references to a class that has its own -retain.
  const bool overrides = runtime.family() == Library::Family::impel && thread.random.chance(0.25);
  id object =
      tracked.create(overrides ? TrackedObjects::Kind::overriding : TrackedObjects::Kind::plain, &variable);
  TrackedObjects::Payload& payload = TrackedObjects::payload(object);
  payload.is_weakly_held = thread.random.chance(0.5);
  if (payload.is_weakly_held) runtime.objc_initWeak(&payload.weak_self, object);
  runtime.objc_storeWeak(&variable, object);
  thread.pause_briefly();
  runtime.objc_release(object);
}

void load_and_use(id* variable, const void* home, RacingThread& thread) {
  id object = stressed_runtime().objc_loadWeakRetained(variable);
  if (object == nil) return;
  {
    const TrackedObjects::Hold hold{object, home, "objc_loadWeakRetained"};
    if (thread.random.chance(0.125)) thread.pause_briefly();
  }
  stressed_runtime().objc_release(object);
}

void load_through_copy(id& variable, RacingThread& thread) {
  id copy = nil;
  stressed_runtime().objc_copyWeak(&copy, &variable);
  load_and_use(&copy, &variable, thread);
  stressed_runtime().objc_destroyWeak(&copy);
}

// Both threads load the object, so that a runtime may treat it as shared. The next object usually reuses its
// memory, and the weak reference must not return that one.
void share_and_outlive(id& own, id& others, TrackedObjects& tracked, RacingThread& thread) {
  const StressedRuntime& runtime = stressed_runtime();
  id object = tracked.create(TrackedObjects::Kind::owner);
  runtime.objc_storeWeak(&own, object);
  for (int i = 0; i < 2; ++i) {
    thread.pause_briefly();
    if (runtime.objc_loadWeakRetained(&own) != object)
      violation("objc_loadWeakRetained", "the object, which is alive", "something else");
    runtime.objc_release(object);
    runtime.objc_release(runtime.objc_loadWeakRetained(&others));
  }
  runtime.objc_release(object);

  id successor = tracked.create(TrackedObjects::Kind::owner);
  id loaded = runtime.objc_loadWeakRetained(&own);
  if (loaded == successor)
    violation("objc_loadWeakRetained", "nil", "the next object in a freed one's memory");
  runtime.objc_release(loaded);
  runtime.objc_release(successor);
}

void add_weak_sharers(Round& round, TrackedObjects& tracked) {
  Variables& variables = round.make<Variables>();
  round.at_end([&variables] {
    for (id& variable : variables) stressed_runtime().objc_destroyWeak(&variable);
  });
  for (const int own : {0, 1}) {
    round.add_threads("weak-share", 1, [&, own](RacingThread& thread) {
      while (thread.goes_on()) share_and_outlive(variables[own], variables[1 - own], tracked, thread);
    });
  }
}

}  // namespace

void add_weak_referrers(Round& round, TrackedObjects& tracked) {
  require(stressed_runtime().objc_initWeak != nullptr, "the runtime has no weak references");
  Variables& variables = round.make<Variables>();
  round.at_end([&variables] {
    for (id& variable : variables) {
      if (stressed_runtime().objc_loadWeakRetained(&variable) != nil) {
        violation("a weak reference, with every strong one released", "nil", "an object");
      }
      stressed_runtime().objc_destroyWeak(&variable);
    }
  });
  round.add_threads("weak-store", 2, [&](RacingThread& thread) {
    while (thread.goes_on()) store_and_let_die(thread.pick(variables), tracked, thread);
  });
  round.add_threads("weak-load", 2, [&](RacingThread& thread) {
    while (thread.goes_on()) {
      for (unsigned i = 1; i < kLoadsInStep; ++i) {
        id& variable = thread.pick(variables);
        load_and_use(&variable, &variable, thread);
      }
      load_through_copy(thread.pick(variables), thread);
    }
  });
  add_weak_sharers(round, tracked);
}

}  // namespace impel
