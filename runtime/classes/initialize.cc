#include "classes/initialize.h"

#include <optional>
#include <vector>

#include "abi/gcc_library.h"
#include "base/monitor.h"
#include "classes/hierarchy.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "classes/version.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// Lets sends to the class skip initialize() and be cached. A subclass that was initialised from inside its
// superclass's +initialize stays unmarked, so that other threads still wait for the superclass. Its next
// message marks it.
void mark_initialized(Class cls) {
  // ThreadSanitizer cannot see that a cached send follows +initialize, or the adding of its method. So under
  // it no class is marked, and every send comes through here and through a search, which both tell it.
  if (active_checker == Checker::kThreadSanitizer) return happens_after(&cls->info);
  if (cls->parent() != nullptr && !cls->parent()->has(kInitialized)) return;
  if (!cls->has(kHidden)) cls->isa->set(kInitialized);
  cls->set(kInitialized);
}

// Marks the start of +initialize, and its end, whether it returns or throws.
class [[nodiscard]] Initializing {
 public:
  explicit Initializing(Class cls) : cls_(cls) { cls->set(kInitializeBegun); }
  ~Initializing() {
    happens_before(&cls_->info);
    cls_->set(kInitializeEnded);
    mark_initialized(cls_);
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
  if (cls->has(kHidden | kInitializeEnded)) return mark_initialized(cls);
  // GCC's runtime runs one +initialize at a time, so its programs may have two that need each other.
  std::optional<MonitorGuard> one_at_a_time;
  if (serves_gcc()) one_at_a_time.emplace(&impel_gcc_library, MonitorUse::kInitialize);
  const MonitorGuard monitor{cls, MonitorUse::kInitialize};
  if (monitor.is_nested()) return;
  if (cls->has(kInitializeEnded)) return mark_initialized(cls);
  // If it has begun and nobody held the monitor, this is a forked child, and the thread that began it is
  // gone. The method is not run twice: the class is treated as if it had thrown.
  const bool abandoned = cls->has(kInitializeBegun);
  const Initializing initializing{cls};
  if (Method method = abandoned ? nullptr : finder.find(cls->isa)) {
    reinterpret_cast<void (*)(Class, SEL)>(implementation_of(method))(cls, known(Known::kInitialize));
  }
}

}  // namespace

void initialize_slowly(Class cls) {
  set_up(cls);
  std::vector<Class> pending;
  for (cls = instance_side(cls); cls != nullptr && !cls->has(kInitialized); cls = cls->parent())
    pending.push_back(cls);
  for (InitializeFinder finder; !pending.empty(); pending.pop_back()) initialize_one(pending.back(), finder);
}

}  // namespace impel
