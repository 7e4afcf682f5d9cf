#include "loader/load_methods.h"

#include "base/immortal.h"
#include "base/pointer_map.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// For each class, how many of its +load methods have yet to return.
constinit Immortal<PointerMap<uint32_t>> loads_left IMPEL_GUARDED_BY(classes_lock());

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

void call_load_method(Class cls, IMP load) {
  reinterpret_cast<void (*)(Class, SEL)>(load)(cls, known(Known::kLoad));
  Guard guard{classes_lock()};
  if (--(*loads_left)[cls] != 0) return;
  loads_left->take(cls);
  happens_before(&cls->info);
  cls->info.fetch_and(~kAwaitsLoad, std::memory_order_release);
}

}  // namespace impel
