// Associated objects and atomic properties: a get returns a value that stays alive while others replace it.
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using Kind = TrackedObjects::Kind;

constexpr unsigned kOperationsInStep = 16;

// An association or property that always holds a value. Its address is the value's `home` and the
// association's key.
struct Place {
  id owner;
};
using Places = std::array<Place, 4>;

struct Accessors {
  const char* getter_name;
  id (*get)(const Place& place);
  void (*set)(const Place& place, id value, bool copies);
};

constexpr Accessors kAssociations{
    "an atomic objc_getAssociatedObject",
    [](const Place& place) { return stressed_runtime().objc_getAssociatedObject(place.owner, &place); },
    [](const Place& place, id value, bool copies) {
      stressed_runtime().objc_setAssociatedObject(place.owner, &place, value,
                                                  copies ? OBJC_ASSOCIATION_COPY : OBJC_ASSOCIATION_RETAIN);
    }};

constexpr std::ptrdiff_t kPropertyOffset = sizeof(Class) + offsetof(TrackedObjects::Payload, property);
constexpr Accessors kProperties{"an atomic objc_getProperty",
                                [](const Place& place) {
                                  return stressed_runtime().objc_getProperty(place.owner, nullptr,
                                                                             kPropertyOffset, YES);
                                },
                                [](const Place& place, id value, bool copies) {
                                  stressed_runtime().objc_setProperty(place.owner, nullptr, kPropertyOffset,
                                                                      value, YES, copies ? YES : NO);
                                }};

void replace(const Accessors& accessors, const Place& place, TrackedObjects& tracked, Random& random) {
  id value = tracked.create(random.chance(0.25) ? Kind::overriding : Kind::plain, &place);
  accessors.set(place, value, random.chance(0.25));
  stressed_runtime().objc_release(value);
}

void read(const Accessors& accessors, const Place& place, RacingThread& thread) {
  const AutoreleasePool pool;
  id value = accessors.get(place);
  if (value == nil) violation(accessors.getter_name, "a value, as there always was one", "nil");
  const TrackedObjects::Hold hold{value, &place, accessors.getter_name};
  if (thread.random.chance(0.125)) thread.pause_briefly();
}

void add_users(Round& round, TrackedObjects& tracked, const Accessors& accessors, const Places& places) {
  for (const Place& place : places) replace(accessors, place, tracked, round.random);
  round.add_threads("set", 2, [&](RacingThread& thread) {
    while (thread.goes_on()) {
      for (unsigned i = 0; i < kOperationsInStep; ++i)
        replace(accessors, thread.pick(places), tracked, thread.random);
    }
  });
  round.add_threads("get", 2, [&](RacingThread& thread) {
    while (thread.goes_on()) {
      for (unsigned i = 0; i < kOperationsInStep; ++i) read(accessors, thread.pick(places), thread);
    }
  });
}

}  // namespace

void use_private_associations(TrackedObjects& tracked, Random& random) {
  static constexpr std::array kPolicies{OBJC_ASSOCIATION_ASSIGN, OBJC_ASSOCIATION_RETAIN_NONATOMIC,
                                        OBJC_ASSOCIATION_COPY_NONATOMIC, OBJC_ASSOCIATION_RETAIN,
                                        OBJC_ASSOCIATION_COPY};
  const StressedRuntime& runtime = stressed_runtime();
  const AutoreleasePool pool;
  id owner = tracked.create(Kind::owner);
  id value = tracked.create(Kind::plain);
  for (const auto& policy : kPolicies) {
    const auto expect = [&](id expected, const char* after) {
      if (runtime.objc_getAssociatedObject(owner, &policy) == expected) return;
      violation("objc_getAssociatedObject, on an object of one thread's", after, "something else");
    };
    expect(nil, "nil, on a new object");
    runtime.objc_setAssociatedObject(owner, &policy, value, policy);
    expect(value, "the value just set");
    if (!random.chance(0.25)) continue;
    runtime.objc_setAssociatedObject(owner, &policy, nil, policy);
    expect(nil, "nil, just set");
  }
  if (random.chance(0.25)) runtime.objc_removeAssociatedObjects(owner);
  runtime.objc_release(value);
  runtime.objc_release(owner);
}

void add_associators(Round& round, TrackedObjects& tracked) {
  require(stressed_runtime().objc_setAssociatedObject != nullptr, "the runtime has no associated objects");
  id one = tracked.create(Kind::owner);
  id other = tracked.create(Kind::owner);
  round.at_end([=] {
    stressed_runtime().objc_release(one);
    stressed_runtime().objc_release(other);
  });
  add_users(round, tracked, kAssociations, round.make<Places>(Places{{{one}, {one}, {one}, {other}}}));
  round.add_threads("own", 1, [&tracked](RacingThread& thread) {
    while (thread.goes_on()) use_private_associations(tracked, thread.random);
  });
  add_key_changers(round, tracked);
}

void add_property_users(Round& round, TrackedObjects& tracked) {
  require(stressed_runtime().objc_getProperty != nullptr, "the runtime has no objc_getProperty");
  Places& places = round.make<Places>();
  for (Place& place : places) place.owner = tracked.create(Kind::owner);
  round.at_end([&places] {
    for (const Place& place : places) {
      kProperties.set(place, nil, false);
      stressed_runtime().objc_release(place.owner);
    }
  });
  add_users(round, tracked, kProperties, places);
}

}  // namespace impel
