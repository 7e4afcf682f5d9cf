#include "workloads/stress/worker/tracked_objects.h"

#include <fmt/format.h>

#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using std::memory_order_relaxed;

// Patterns that reused memory is unlikely to hold.
constexpr std::uint64_t kAlive = 0x600d'11fe'0000'0000;
constexpr std::uint64_t kDead = 0xdead'dead'0000'0000;
constexpr std::uint64_t kHolders = 0xffff'ffff;

constexpr std::size_t kQuarantineSize = 1 << 14;

TrackedObjects* current;

void do_nothing(id, SEL) {}
id retain(id self, SEL) { return stressed_runtime().objc_retain_fast_np(self); }
void release(id self, SEL) { stressed_runtime().objc_release_fast_np(self); }
// As for any immutable object, the copy is the original.
id copy(id self, SEL) { return stressed_runtime().objc_retain(self); }

const char* describe_dead(std::uint64_t state) {
  return (state & ~kHolders) == kDead ? "an object that had been deallocated" : "freed memory";
}

}  // namespace

TrackedObjects::Hold::Hold(id object, const void* home, const char* source)
    : object_{object}, source_{source} {
  const std::uint64_t state = payload(object).state.fetch_add(1, memory_order_relaxed);
  if ((state & ~kHolders) != kAlive) violation(source, "a live object", describe_dead(state));
  if (payload(object).home != home) {
    violation(source, "an object that had been stored there", "another, perhaps in a freed one's memory");
  }
}

TrackedObjects::Hold::~Hold() {
  const std::uint64_t state = payload(object_).state.fetch_sub(1, memory_order_relaxed);
  if ((state & ~kHolders) != kAlive) {
    violation(source_, "an object that stays alive while the caller holds it", describe_dead(state));
  }
}

TrackedObjects::TrackedObjects(Round& round) : quarantine_(round.number % 4 == 3 ? 0 : kQuarantineSize) {
  current = this;
  const StressedRuntime& runtime = stressed_runtime();
  // This marker lets the runtime keep the count.
  const MethodDefinition marker = runtime.method("_ARCCompliantRetainRelease", do_nothing, "v16@0:8");
  const MethodDefinition dies = runtime.method("dealloc", dealloc, "v16@0:8");
  const MethodDefinition copies = runtime.method("copy", copy, "@16@0:8");
  const MethodDefinition nothing = runtime.method("nothing", do_nothing, "v16@0:8");
  Class plain = round.create_class("Tracked", Nil, {marker, nothing, dies, copies});
  Class overriding = round.create_class(
      "Overriding", plain,
      {runtime.method("retain", retain, "@16@0:8"), runtime.method("release", release, "v16@0:8")});
  classes_ = {plain, overriding, round.create_class("Owner", plain, {})};
  // libobjc2 looks for the marker only at a class's first message.
  for (Class cls : classes_) {
    id first = runtime.class_createInstance(cls, sizeof(Class));
    runtime.send<void>(first, nothing.selector);
    runtime.object_dispose(first);
  }
}

TrackedObjects::~TrackedObjects() {
  if (births_ != deaths_) {
    violation("objects at the end of a round", fmt::format("all {} deallocated", births_.load()),
              fmt::format("{} deallocated", deaths_.load()));
  }
  for (const std::atomic<id>& place : quarantine_) {
    if (id dead = place) stressed_runtime().object_dispose(dead);
  }
}

id TrackedObjects::create(Kind kind, const void* home) {
  // Runtimes differ in whether a root class's size counts its isa.
  id object = stressed_runtime().class_createInstance(classes_[static_cast<int>(kind)],
                                                      sizeof(Class) + sizeof(Payload));
  new (&payload(object)) Payload{.state = kAlive, .home = kind == Kind::owner ? current : home};
  births_.fetch_add(1, memory_order_relaxed);
  return object;
}

void TrackedObjects::dealloc(id self, SEL) {
  Payload& own = payload(self);
  // Holders are not checked here. Each Hold detects the death itself, and can name the call that gave it the
  // object.
  const std::uint64_t state = own.state.fetch_xor(kAlive ^ kDead, memory_order_relaxed);
  if ((state & ~kHolders) != kAlive) violation("-dealloc", "once for an object", "a second time");
  if (own.is_weakly_held) {
    if (stressed_runtime().objc_loadWeakRetained(&own.weak_self) != nil) {
      violation("objc_loadWeakRetained, in the object's -dealloc", "nil", "the object");
    }
    stressed_runtime().objc_destroyWeak(&own.weak_self);
  }
  const std::uint64_t death = current->deaths_.fetch_add(1, memory_order_relaxed);
  const bool is_owner = own.home == current;
  if (!is_owner && !current->quarantine_.empty())
    self = current->quarantine_[death % kQuarantineSize].exchange(self);
  if (self != nil) stressed_runtime().object_dispose(self);
}

}  // namespace impel
