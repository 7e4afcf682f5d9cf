// Weak references read nil from the moment that the last release begins, and otherwise a live object.
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

constexpr unsigned kLoadsInStep = 16;

using Variables = std::array<id, 2>;

void store_and_let_die(id& variable, Mortals& mortals, Actor& actor) {
  const Subject& runtime = subject();
  // The peers leave weak references to a class with its own -retain to Foundation.
  const bool overrides = runtime.family() == Library::Family::impel && actor.random.chance(0.25);
  id mortal = mortals.create(overrides ? Mortals::Kind::overriding : Mortals::Kind::plain, &variable);
  Mortals::Payload& payload = Mortals::payload(mortal);
  payload.is_weakly_held = actor.random.chance(0.5);
  if (payload.is_weakly_held) runtime.objc_initWeak(&payload.weak_self, mortal);
  runtime.objc_storeWeak(&variable, mortal);
  actor.dawdle();
  runtime.objc_release(mortal);
}

void load_and_use(id* variable, const void* home, Actor& actor) {
  id mortal = subject().objc_loadWeakRetained(variable);
  if (mortal == nil) return;
  {
    const Mortals::Hold hold{mortal, home, "objc_loadWeakRetained"};
    if (actor.random.chance(0.125)) actor.dawdle();
  }
  subject().objc_release(mortal);
}

void load_through_copy(id& variable, Actor& actor) {
  id copy = nil;
  subject().objc_copyWeak(&copy, &variable);
  load_and_use(&copy, &variable, actor);
  subject().objc_destroyWeak(&copy);
}

}  // namespace

void add_weak_referrers(Round& round, Mortals& mortals) {
  require(subject().objc_initWeak != nullptr, "the runtime has no weak references");
  Variables& variables = round.make<Variables>();
  round.at_end([&variables] {
    for (id& variable : variables) {
      if (subject().objc_loadWeakRetained(&variable) != nil) {
        violation("a weak reference, with every strong one released", "nil", "an object");
      }
      subject().objc_destroyWeak(&variable);
    }
  });
  round.add_threads("weak-store", 2, [&](Actor& actor) {
    while (actor.goes_on()) store_and_let_die(actor.pick(variables), mortals, actor);
  });
  round.add_threads("weak-load", 2, [&](Actor& actor) {
    while (actor.goes_on()) {
      for (unsigned i = 1; i < kLoadsInStep; ++i) {
        id& variable = actor.pick(variables);
        load_and_use(&variable, &variable, actor);
      }
      load_through_copy(actor.pick(variables), actor);
    }
  });
}

}  // namespace impel
