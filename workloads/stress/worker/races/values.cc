// Associated objects and atomic properties: a get returns a value that stays alive while others replace it.
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using Kind = Mortals::Kind;

constexpr unsigned kOperationsInStep = 16;

// Somewhere that always holds a value. Its address is the value's home, and its association's key.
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
    [](const Place& place) { return subject().objc_getAssociatedObject(place.owner, &place); },
    [](const Place& place, id value, bool copies) {
      subject().objc_setAssociatedObject(place.owner, &place, value,
                                         copies ? OBJC_ASSOCIATION_COPY : OBJC_ASSOCIATION_RETAIN);
    }};

constexpr std::ptrdiff_t kPropertyOffset = sizeof(Class) + offsetof(Mortals::Payload, property);
constexpr Accessors kProperties{
    "an atomic objc_getProperty",
    [](const Place& place) { return subject().objc_getProperty(place.owner, nullptr, kPropertyOffset, YES); },
    [](const Place& place, id value, bool copies) {
      subject().objc_setProperty(place.owner, nullptr, kPropertyOffset, value, YES, copies ? YES : NO);
    }};

void replace(const Accessors& accessors, const Place& place, Mortals& mortals, Random& random) {
  id value = mortals.create(random.chance(0.25) ? Kind::overriding : Kind::plain, &place);
  accessors.set(place, value, random.chance(0.25));
  subject().objc_release(value);
}

void read(const Accessors& accessors, const Place& place, Actor& actor) {
  const Pool pool;
  id value = accessors.get(place);
  if (value == nil) violation(accessors.getter_name, "a value, as there always was one", "nil");
  const Mortals::Hold hold{value, &place, accessors.getter_name};
  if (actor.random.chance(0.125)) actor.dawdle();
}

void add_users(Round& round, Mortals& mortals, const Accessors& accessors, const Places& places) {
  for (const Place& place : places) replace(accessors, place, mortals, round.random);
  round.add_threads("set", 2, [&](Actor& actor) {
    while (actor.goes_on()) {
      for (unsigned i = 0; i < kOperationsInStep; ++i)
        replace(accessors, actor.pick(places), mortals, actor.random);
    }
  });
  round.add_threads("get", 2, [&](Actor& actor) {
    while (actor.goes_on()) {
      for (unsigned i = 0; i < kOperationsInStep; ++i) read(accessors, actor.pick(places), actor);
    }
  });
}

}  // namespace

void use_private_associations(Mortals& mortals, Random& random) {
  static constexpr std::array kPolicies{OBJC_ASSOCIATION_ASSIGN, OBJC_ASSOCIATION_RETAIN_NONATOMIC,
                                        OBJC_ASSOCIATION_COPY_NONATOMIC, OBJC_ASSOCIATION_RETAIN,
                                        OBJC_ASSOCIATION_COPY};
  const Subject& runtime = subject();
  const Pool pool;
  id owner = mortals.create(Kind::owner);
  id value = mortals.create(Kind::plain);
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

void add_associators(Round& round, Mortals& mortals) {
  require(subject().objc_setAssociatedObject != nullptr, "the runtime has no associated objects");
  id one = mortals.create(Kind::owner);
  id other = mortals.create(Kind::owner);
  round.at_end([=] {
    subject().objc_release(one);
    subject().objc_release(other);
  });
  add_users(round, mortals, kAssociations, round.make<Places>(Places{{{one}, {one}, {one}, {other}}}));
  round.add_threads("own", 1, [&mortals](Actor& actor) {
    while (actor.goes_on()) use_private_associations(mortals, actor.random);
  });
}

void add_property_users(Round& round, Mortals& mortals) {
  require(subject().objc_getProperty != nullptr, "the runtime has no objc_getProperty");
  Places& places = round.make<Places>();
  for (Place& place : places) place.owner = mortals.create(Kind::owner);
  round.at_end([&places] {
    for (const Place& place : places) {
      kProperties.set(place, nil, false);
      subject().objc_release(place.owner);
    }
  });
  add_users(round, mortals, kProperties, places);
}

}  // namespace impel
