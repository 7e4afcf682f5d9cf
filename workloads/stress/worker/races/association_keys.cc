// Keys come and go on one owner, so that its table grows, shrinks and reuses its slots under nonatomic gets.
// Each key has one value, which outlives the threads.
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

constexpr unsigned kKeysInStep = 16;

struct ChangingKey {
  enum Phase : std::uint64_t { kAbsent, kComing, kPresent, kGoing, kPhases };

  id value = nil;
  std::atomic<std::uint64_t> phases_passed = 0;
};
using ChangingKeys = std::array<ChangingKey, 48>;

void set_presence(id owner, ChangingKey& key, bool is_wanted) {
  if ((key.phases_passed % ChangingKey::kPhases == ChangingKey::kPresent) == is_wanted) return;
  ++key.phases_passed;
  stressed_runtime().objc_setAssociatedObject(owner, &key, is_wanted ? key.value : nil,
                                              OBJC_ASSOCIATION_RETAIN_NONATOMIC);
  ++key.phases_passed;
}

void check_presence(id owner, const ChangingKey& key) {
  constexpr const char* kGetter = "a nonatomic objc_getAssociatedObject";
  const std::uint64_t before = key.phases_passed;
  id found = stressed_runtime().objc_getAssociatedObject(owner, &key);
  if (found != nil && found != key.value) violation(kGetter, "nil or the key's value", "another key's value");
  if (key.phases_passed != before) return;
  if (found == nil && before % ChangingKey::kPhases == ChangingKey::kPresent)
    violation(kGetter, "the value, as its set had returned", "nil");
  if (found != nil && before % ChangingKey::kPhases == ChangingKey::kAbsent)
    violation(kGetter, "nil, as the key's removal had returned", "the value");
}

}  // namespace

void add_key_changers(Round& round, TrackedObjects& tracked) {
  id owner = tracked.create(TrackedObjects::Kind::owner);
  ChangingKeys& keys = round.make<ChangingKeys>();
  for (ChangingKey& key : keys) key.value = tracked.create(TrackedObjects::Kind::plain);
  round.at_end([owner, &keys] {
    stressed_runtime().objc_release(owner);
    for (const ChangingKey& key : keys) stressed_runtime().objc_release(key.value);
  });
  round.add_threads("key-change", 1, [owner, &keys](RacingThread& thread) {
    static constexpr std::array kSharesPresent{0.02, 0.25, 0.5, 0.98};
    for (double share = 0.5; thread.goes_on();) {
      if (thread.random.chance(1.0 / 64)) share = thread.pick(kSharesPresent);
      for (unsigned i = 0; i < kKeysInStep; ++i)
        set_presence(owner, thread.pick(keys), thread.random.chance(share));
    }
  });
  round.add_threads("key-get", 1, [owner, &keys](RacingThread& thread) {
    while (thread.goes_on()) {
      const AutoreleasePool pool;
      for (unsigned i = 0; i < kKeysInStep; ++i) check_presence(owner, thread.pick(keys));
    }
  });
}

}  // namespace impel
