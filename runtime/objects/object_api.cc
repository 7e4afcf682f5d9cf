// An object's class.
#include "abi/object.h"
#include "classes/setup.h"
#include "objects/header.h"

using namespace impel;

Class object_getClass(id object) {
  Class cls = object != nullptr ? class_of(object) : nullptr;
  while (cls != nullptr && cls->has(kHidden)) cls = cls->parent();
  return cls;
}

Class object_setClass(id object, Class cls) {
  if (object == nullptr || cls == nullptr) return nullptr;
  if (tag_of(object) != 0) return class_of(object);
  set_up(cls);
  // The object keeps its private methods. Without a header it may be raw memory, with anything for an isa.
  if (Class present = class_of(object); header_if_any(object) != nullptr && present->has(kHidden)) {
    Class old = object_getClass(object);
    class_setSuperclass(present, cls);
    return old;
  }
  return isa_of(object).exchange(cls, std::memory_order_acq_rel);
}

const char* object_getClassName(id object) { return class_getName(object_getClass(object)); }

void* object_getIndexedIvars(id object) {
  if (object == nullptr || tag_of(object) != 0) return nullptr;
  return reinterpret_cast<char*>(object) + std::max(class_getInstanceSize(class_of(object)), sizeof(Class));
}

BOOL objc_registerSmallObjectClass_np(Class cls, uintptr_t tag) {
  if (cls == nullptr || tag == 0 || tag > OBJC_SMALL_OBJECT_MASK) return NO;
  Class none = nullptr;
  if (!impel_small_object_classes[tag].compare_exchange_strong(none, cls)) return NO;
  cls->set(kImmortal);
  return YES;
}
