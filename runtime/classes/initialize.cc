#include "classes/initialize.h"

#include <optional>
#include <vector>

#include "abi/rules.h"
#include "base/monitor.h"
#include "base/single_threaded.h"
#include "classes/hierarchy.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "classes/version.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

alignas(id) constinit char load_monitor_key = 0;

// With no other thread to make wait, +load's messages to its own class are cached like any others.
bool others_must_wait_for_load(Class cls) {
  return rules::kWaitsForWholeLoad && cls->has(kAwaitsLoad) && !never_had_threads();
}

// Lets sends to the class skip initialize() and be cached.
void mark_initialized(Class cls) {
  // ThreadSanitizer cannot see that a cached send follows +initialize, or the adding of its method. So under
  // it no class is marked, and every send comes through here and through a search, which both tell it.
  if (active_checker == Checker::kThreadSanitizer) return happens_after(&cls->info);
  if (!cls->has(kHidden)) cls->isa->set(kInitialized);
  cls->set(kInitialized);
}

// A subclass that was initialised from inside its superclass's +initialize stays unmarked, so that other
// threads still wait for the superclass. Its next message marks it.
void mark_unless_early(Class cls) {
  const bool is_early =
      (cls->parent() != nullptr && !cls->parent()->has(kInitialized)) || others_must_wait_for_load(cls);
  is_early ? happens_after(&cls->info) : mark_initialized(cls);
}

// For a class that is initialised in all but its mark. This is part of a lookup that must neither wait nor
// allocate.
bool mark_if_all_have_ended(Class first) {
  const auto is_unmarked = [](Class cls) { return cls != nullptr && !cls->has(kInitialized); };
  const auto has_ended = [](Class cls) {
    return cls->has(kHidden | kInitializeEnded) && !cls->has(kAwaitsLoad);
  };
  Class cls = first;
  while (is_unmarked(cls) && has_ended(cls)) cls = cls->parent();
  if (is_unmarked(cls)) return false;
  // Each is tested again, since class_setSuperclass() may have changed the chain.
  for (cls = first; is_unmarked(cls) && has_ended(cls); cls = cls->parent()) mark_initialized(cls);
  return !is_unmarked(cls);
}

void wait_for_load(Class cls) {
  if (!cls->has(kAwaitsLoad)) return;
  const LoadMonitor monitor;
  // If no loader is at work and the flag is still set, +load is waiting for another image, or never returned.
  if (!monitor.is_nested()) cls->info.fetch_and(~kAwaitsLoad);
}

// Marks the start of +initialize, and its end, whether it returns or throws.
class [[nodiscard]] Initializing {
 public:
  explicit Initializing(Class cls) : cls_(cls) { cls->set(kInitializeBegun); }
  ~Initializing() {
    happens_before(&cls_->info);
    cls_->set(kInitializeEnded);
    mark_unless_early(cls_);
  }
  Initializing(const Initializing&) = delete;
  Initializing& operator=(const Initializing&) = delete;

 private:
  Class cls_;
};

// Finds +initialize for each class of a chain, superclass first, without searching the chain for each.
class InitializeFinder {
 public:
  Method find(Class meta) {
    const objc_selector& selector = *known(Known::kInitialize);
    const ReadSection section;
    if (meta->parent() != previous_ || meta->changed_in.load(std::memory_order_acquire) > found_.version) {
      found_ = search(meta, selector, section);
    } else if (Method own = find_own_method(meta, selector, published_version())) {
      found_.method = own;
    }
    previous_ = meta;
    return found_.method;
  }

 private:
  Class previous_ = nullptr;
  Found found_;
};

// The superclasses have had their turn.
void initialize_one(Class cls, InitializeFinder& finder) {
  if (cls->has(kHidden | kInitializeEnded)) return mark_unless_early(cls);
  std::optional<LoadMonitor> one_at_a_time;
  if (rules::kInitializesOneAtATime) one_at_a_time.emplace();
  const MonitorGuard monitor{cls, MonitorUse::kInitialize};
  if (monitor.is_nested()) return;
  if (cls->has(kInitializeEnded)) return mark_unless_early(cls);
  // If it has begun and nobody held the monitor, this is a forked child, and the thread that began it is
  // gone. The method is not run twice: the class is treated as if it had thrown.
  const bool abandoned = cls->has(kInitializeBegun);
  const Initializing initializing{cls};
  if (Method method = abandoned ? nullptr : finder.find(cls->isa)) {
    reinterpret_cast<void (*)(Class, SEL)>(implementation_of(method))(cls, known(Known::kInitialize));
  }
}

}  // namespace

LoadMonitor::LoadMonitor() : MonitorGuard(&load_monitor_key, MonitorUse{}) {}

void initialize_slowly(Class cls) {
  set_up(cls);
  if (mark_if_all_have_ended(instance_side(cls))) return;
  std::vector<Class> pending;
  for (cls = instance_side(cls); cls != nullptr && !cls->has(kInitialized); cls = cls->parent())
    pending.push_back(cls);
  // A root metaclass that inherits from Object comes after it.
  if (!pending.empty() && lender_of(pending.back()->isa) != nullptr)
    pending.push_back(pending.back()->isa->parent());
  for (Class each : pending) wait_for_load(each);
  for (InitializeFinder finder; !pending.empty(); pending.pop_back()) initialize_one(pending.back(), finder);
}

}  // namespace impel
