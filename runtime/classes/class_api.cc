// The public functions that read and change a class and its methods.
#include <objc/encoding.h>

#include "abi/rules.h"
#include "base/copy_list.h"
#include "base/fatal.h"
#include "classes/change.h"
#include "classes/hierarchy.h"
#include "classes/initialize.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "classes/storage.h"
#include "classes/version.h"
#include "rcu/reclaim.h"
#include "selectors/alike.h"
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

const char* class_getName(Class cls) { return cls != nullptr ? cls->name : "nil"; }

Class class_getSuperclass(Class cls) { return cls != nullptr ? cls->parent() : nullptr; }

Class class_setSuperclass(Class cls, Class superclass) {
  if (cls == nullptr || superclass == nullptr) return nullptr;
  // Sends to an initialised class do not check its superclasses, so the new one is initialised here.
  const auto initialize_superclass = [&] {
    if (cls->has(kInitializeBegun | kInitialized)) initialize(superclass);
  };
  initialize_superclass();
  Class old = nullptr;
  {
    Guard guard{classes_lock()};
    old = cls->parent();
    if (old == nullptr || cls->has(kMeta) || superclass->has(kMeta) || inherits_from(superclass, cls)) {
      warn("class %s cannot be made a subclass of %s", cls->name, superclass->name);
      return nullptr;
    }
    set_up_locked(cls);
    set_up_locked(superclass);
    change_superclass(cls, superclass);
  }
  reclaim_if_due();
  initialize_superclass();  // another thread may have initialised the class meanwhile
  return old;
}

BOOL class_isMetaClass(Class cls) { return cls != nullptr && cls->has(kMeta); }

size_t class_getInstanceSize(Class cls) {
  if (cls == nullptr) return 0;
  set_up(cls);
  return cls->instance_size;
}

int class_getVersion(Class cls) { return cls != nullptr ? cls->version : 0; }

void class_setVersion(Class cls, int version) {
  if (cls != nullptr) cls->version = version;
}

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

SEL method_getName(Method method) {
  if (method == nullptr) return nullptr;
  const char* types = rules::kMethodsShareAlikeSelectors ? selector_types(method->selector) : nullptr;
  return types != nullptr ? selector_with_types_like(*method->selector, types) : method->selector;
}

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
