// Reading and changing a class's methods.
#include "base/copy_list.h"
#include "classes/change.h"
#include "classes/method_index.h"
#include "classes/search.h"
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

Method class_getInstanceMethod(Class cls, SEL name) {
  return cls != nullptr && name != nullptr ? find_method(cls, name) : nullptr;
}

Method class_getClassMethod(Class cls, SEL name) {
  return cls != nullptr ? class_getInstanceMethod(cls->has(kMeta) ? cls : cls->isa, name) : nullptr;
}

BOOL class_respondsToSelector(Class cls, SEL name) { return class_getInstanceMethod(cls, name) != nullptr; }

Method* class_copyMethodList(Class cls, unsigned* count) {
  std::vector<Method> methods;
  if (cls != nullptr) {
    Guard guard{classes_lock()};
    set_up_locked(cls);
    for (MethodList* list = cls->methods.load(std::memory_order_relaxed); list != nullptr;
         list = list->next) {
      for (objc_method& method : list->items()) methods.push_back(&method);
    }
  }
  return copy_list(methods, count);
}

SEL method_getName(Method method) { return method != nullptr ? method->selector : nullptr; }

const char* method_getTypeEncoding(Method method) {
  return method != nullptr ? selector_types(method->selector) : nullptr;
}

IMP method_getImplementation(Method method) {
  return method != nullptr ? implementation_of(method) : nullptr;
}
