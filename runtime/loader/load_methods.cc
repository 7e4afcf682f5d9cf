#include "loader/load_methods.h"

#include <algorithm>

#include "base/immortal.h"
#include "base/pointer_map.h"
#include "base/thread_data.h"
#include "classes/hierarchy.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// For each class, how many of its +load methods have yet to return.
constinit Immortal<PointerMap<uint32_t>> loads_left IMPEL_GUARDED_BY(classes_lock());

struct RunningLoad {
  Class cls;
  const void* thread;

  bool operator==(const RunningLoad&) const = default;
};
// Those of classes, and not of categories.
constinit Immortal<std::vector<RunningLoad>> running_loads IMPEL_GUARDED_BY(classes_lock());

// Marks the start of a +load, and its end, whether it returns or throws.
class [[nodiscard]] Loading {
 public:
  Loading(Class cls, LoadOf owner) : cls_(cls), owner_(owner) {
    Guard guard{classes_lock()};
    if (owner == LoadOf::kClass) running_loads->push_back({cls, this_thread()});
  }
  ~Loading() {
    Guard guard{classes_lock()};
    if (owner_ == LoadOf::kClass) std::erase(*running_loads, RunningLoad{cls_, this_thread()});
    if (--(*loads_left)[cls_] != 0) return;
    loads_left->take(cls_);
    happens_before(&cls_->info);
    cls_->info.fetch_and(~kAwaitsLoad, std::memory_order_release);
  }
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;

 private:
  Class cls_;
  LoadOf owner_;
};

}  // namespace

IMP expect_load_method(Class cls, MethodList* class_methods) {
  if (class_methods == nullptr) return nullptr;
  for (const objc_method& method : class_methods->items()) {
    if (method.selector->key != known(Known::kLoad)->key) continue;
    ++(*loads_left)[cls];
    cls->set(kAwaitsLoad);
    return method.imp.load();
  }
  return nullptr;
}

void call_load_method(Class cls, IMP load, LoadOf owner) {
  const Loading loading{cls, owner};
  reinterpret_cast<void (*)(Class, SEL)>(load)(cls, known(Known::kLoad));
}

bool is_held_up(Class cls) {
  return std::ranges::any_of(*running_loads, [cls](const RunningLoad& running) {
    return running.thread == this_thread() && inherits_from(cls, running.cls);
  });
}

}  // namespace impel
