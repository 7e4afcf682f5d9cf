// Reading and changing a class's methods.
#include <objc/encoding.h>

#include "base/copy_list.h"
#include "classes/change.h"
#include "classes/method_index.h"
#include "classes/setup.h"
#include "classes/storage.h"
#include "classes/version.h"
#include "rcu/reclaim.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

// Returns the implementation that the class itself had; null if it had none, and the method was added.
IMP define_method(Class cls, SEL name, IMP imp, const char* types, IfPresent if_present) {
  {
    Guard guard{classes_lock()};
    set_up_locked(cls);
    if (const ReadSection section; Method own = find_own_method(cls, *name, published_version())) {
      return if_present == IfPresent::kReplace ? swizzle(own, imp) : implementation_of(own);
    }
    auto* list = own_list<MethodList>(cls, 1);
    list->count = 1;
    list->items()[0].imp.store(imp, std::memory_order_relaxed);
    list->items()[0].selector =
        register_typed_selector(name, types != nullptr ? types : selector_types(name));
    add_method_lists(cls, list, nullptr);
  }
  reclaim_if_due();
  return nullptr;
}

}  // namespace

BOOL class_addMethod(Class cls, SEL name, IMP implementation, const char* types) {
  if (cls == nullptr || name == nullptr || implementation == nullptr) return NO;
  return define_method(cls, name, implementation, types, IfPresent::kKeep) == nullptr;
}

IMP class_replaceMethod(Class cls, SEL name, IMP implementation, const char* types) {
  if (cls == nullptr || name == nullptr || implementation == nullptr) return nullptr;
  return define_method(cls, name, implementation, types, IfPresent::kReplace);
}

Method* class_copyMethodList(Class cls, unsigned* count) {
  std::vector<Method> methods;
  if (cls != nullptr) {
    set_up(cls);
    const uint64_t version = published_version();
    for (MethodList* list = cls->methods.load(std::memory_order_acquire); list != nullptr;
         list = list->next) {
      if (list->version > version) continue;
      for (objc_method& method : list->items()) methods.push_back(&method);
    }
    happens_after_class_changes();
  }
  return copy_list(methods, count);
}

SEL method_getName(Method method) { return method != nullptr ? method->selector : nullptr; }

SEL method_getTypedSelector_np(Method method) { return method_getName(method); }

const char* method_getTypeEncoding(Method method) {
  return method != nullptr ? selector_types(method->selector) : nullptr;
}

IMP method_getImplementation(Method method) {
  if (method == nullptr) return nullptr;
  IMP imp = implementation_of(method);
  happens_after_class_changes();
  return imp;
}
