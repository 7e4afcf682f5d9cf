#include "loader/load_methods.h"

#include <objc/objc-arc.h>

#include <algorithm>
#include <utility>

#include "base/immortal.h"
#include "base/pointer_map.h"
#include "classes/setup.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

struct LoadMethod {
  Class cls;
  IMP imp;
  bool in_category;
};

constinit Immortal<std::vector<LoadMethod>> pending IMPEL_GUARDED_BY(classes_lock());
constinit Immortal<PointerMap<IMP>> pending_classes IMPEL_GUARDED_BY(classes_lock());

bool superclasses_loaded(Class cls) {
  while (cls != nullptr && cls->has(kLoaded) && !cls->has(kSetUp)) cls = cls->parent();
  return cls == nullptr || cls->has(kSetUp);
}

// Appends the class's +load to `due`, after those of its superclasses. `seen` holds the classes whose turn
// has come already, so that no chain is walked twice.
void take_with_superclasses(Class cls, PointerMap<bool>& seen, std::vector<LoadMethod>& due)
    IMPEL_REQUIRES(classes_lock()) {
  const auto first = std::ssize(due);
  for (; cls != nullptr && !std::exchange(seen[cls], true); cls = cls->parent()) {
    if (const IMP imp = pending_classes->take(cls)) due.push_back({cls, imp, false});
  }
  std::reverse(due.begin() + first, due.end());
}

std::vector<LoadMethod> take_due() {
  Guard guard{classes_lock()};
  std::vector<LoadMethod> due;
  std::vector<LoadMethod> categories;
  PointerMap<bool> seen;
  for (const LoadMethod& method : std::exchange(*pending, {})) {
    if (!superclasses_loaded(method.cls)) {
      pending->push_back(method);
      continue;
    }
    set_up_locked(method.cls);
    if (method.in_category) {
      categories.push_back(method);
    } else {
      take_with_superclasses(method.cls, seen, due);
    }
  }
  due.insert(due.end(), categories.begin(), categories.end());
  return due;
}

}  // namespace

void note_load_method(Class cls, const objc_category* category) {
  MethodList* list = category != nullptr ? category->class_methods : cls->isa->methods.load();
  if (list == nullptr) return;
  for (const objc_method& method : list->items()) {
    if (method.selector->key != known(Known::kLoad)->key) continue;
    pending->push_back({cls, method.imp.load(), category != nullptr});
    if (category == nullptr) (*pending_classes)[cls] = method.imp.load();
  }
}

void call_load_methods() {
  for (const LoadMethod& method : take_due()) {
    void* pool = objc_autoreleasePoolPush();
    reinterpret_cast<void (*)(Class, SEL)>(method.imp)(method.cls, known(Known::kLoad));
    objc_autoreleasePoolPop(pool);
  }
}

}  // namespace impel
