// Making classes and changing their methods, by the rules of GCC's runtime.
#include <objc/hooks.h>

#include "base/copy_list.h"
#include "classes/initialize.h"
#include "classes/search.h"
#include "dispatch/forwarding.h"
#include "gcc/library.h"

using namespace impel;
using gcc::is_under_construction;

// This and the next ask the handler for unknown classes whether the name is taken.
Class objc_allocateClassPair(Class superclass, const char* name, size_t extra_bytes) {
  if (objc_getClass(name) != nullptr || is_under_construction(superclass)) return nullptr;
  Class cls = common_objc_allocateClassPair(superclass, name, extra_bytes);
  // A root class gets its isa from the program, as its first ivar.
  if (cls != nullptr) cls->instance_size = static_cast<int64_t>(class_getInstanceSize(superclass));
  return cls;
}

void objc_registerClassPair(Class cls) {
  if (is_under_construction(cls) && !cls->has(kMeta) && objc_getClass(cls->name) == nullptr)
    common_objc_registerClassPair(cls);
}

void objc_disposeClassPair(Class cls) {
  if (is_under_construction(cls) && !cls->has(kMeta)) common_objc_disposeClassPair(cls);
}

BOOL class_addIvar(Class cls, const char* name, size_t size, uint8_t log2_alignment, const char* type) {
  if (!is_under_construction(cls) || name == nullptr || *name == '\0' || size == 0 || type == nullptr)
    return NO;
  if (common_class_getInstanceVariable(cls, name) != nullptr) return NO;
  if (common_class_addIvar(cls, name, size, log2_alignment, type) == NO) return NO;
  // The size is not rounded up, so a subclass's ivars follow at once.
  cls->instance_size =
      ivar_getOffset(common_class_getInstanceVariable(cls, name)) + static_cast<int64_t>(size);
  return YES;
}

Ivar* class_copyIvarList(Class cls, unsigned* count) {
  return common_class_copyIvarList(is_under_construction(cls) ? nullptr : cls, count);
}

Ivar class_getInstanceVariable(Class cls, const char* name) {
  return is_under_construction(cls) ? nullptr : common_class_getInstanceVariable(cls, name);
}

Ivar class_getClassVariable(Class /*cls*/, const char* /*name*/) { return nullptr; }

int objc_getClassList(Class* buffer, int capacity) {
  return buffer != nullptr && capacity <= 0 ? 0 : common_objc_getClassList(buffer, capacity);
}

// A root metaclass also lists the instance methods that answer its messages. GNUstep Base relies on that when
// it copies NSObject's behaviour to a class with another root.
Method* class_copyMethodList(Class cls, unsigned* count) {
  if (cls == nullptr || !cls->has(kMeta) || cls->parent()->has(kMeta) || is_under_construction(cls))
    return common_class_copyMethodList(cls, count);
  std::vector<Method> methods;
  for (Class owner : {cls, cls->instance_class}) {
    unsigned listed = 0;
    Method* list = common_class_copyMethodList(owner, &listed);
    std::copy_if(list, list + listed, std::back_inserter(methods),
                 [=](Method method) { return owner == cls || find_method(cls, method->selector) == method; });
    std::free(static_cast<void*>(list));
  }
  return copy_list(methods, count);
}

// A class that lacks the method is initialised, whether or not it has a resolver. A metaclass is not asked.
Method class_getInstanceMethod(Class cls, SEL name) {
  if (cls == nullptr || name == nullptr) return nullptr;
  if (Method method = find_method(cls, name)) return method;
  if (is_under_construction(cls)) return nullptr;
  initialize(cls->isa);
  return !cls->has(kMeta) && run_resolver(cls, name) ? find_method(cls, name) : nullptr;
}

// Only a class that is in use is asked to resolve the method.
Method class_getClassMethod(Class cls, SEL name) {
  if (cls == nullptr || name == nullptr) return nullptr;
  if (Method method = find_method(cls->isa, name)) return method;
  return cls->has(kInitializeEnded) && run_resolver(cls->isa, name) ? find_method(cls->isa, name) : nullptr;
}

BOOL class_addMethod(Class cls, SEL name, IMP implementation, const char* types) {
  return types != nullptr && *types != '\0' && common_class_addMethod(cls, name, implementation, types) != NO;
}

// An inherited method is replaced where it is, and so for the superclass too.
IMP class_replaceMethod(Class cls, SEL name, IMP implementation, const char* types) {
  if (cls == nullptr || name == nullptr || implementation == nullptr || types == nullptr) return nullptr;
  Method method = find_method(cls, name);
  if (method == nullptr && class_addMethod(cls, name, implementation, types) == NO)
    method = find_method(cls, name);  // another thread may have added it meanwhile
  return method_setImplementation(method, implementation);
}

using UnknownClassHandler = Class (*)(const char* name);

IMPEL_API UnknownClassHandler objc_setGetUnknownClassHandler(UnknownClassHandler handler) {
  return __atomic_exchange_n(&_objc_lookup_class, handler, __ATOMIC_ACQ_REL);
}

// Without a garbage collector, no ivar is scanned in the first place.
IMPEL_API void class_ivar_set_gcinvisible(Class /*cls*/, const char* /*name*/, BOOL /*invisible*/) {}

// No header declares these three, but programs that were written for older versions of GCC call them.
IMPEL_API IMP get_imp(Class cls, SEL selector) { return class_getMethodImplementation(cls, selector); }

IMPEL_API IMP method_get_imp(Method method) { return method_getImplementation(method); }

IMPEL_API BOOL __objc_responds_to(id object, SEL selector) {
  return object != nullptr && class_respondsToSelector(object->isa, selector) != NO;
}
