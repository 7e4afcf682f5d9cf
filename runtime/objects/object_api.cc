// An object's class.
#include <objc/hooks.h>

#include "abi/object.h"
#include "classes/initialize.h"
#include "classes/setup.h"
#include "objects/counts.h"
#include "objects/side_header.h"
#include "profile/events.h"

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
  // Apple's does this too, so that a weak load, say, need never wait for +initialize.
  if (objc_proxy_lookup == nullptr) initialize(cls);

  Header* header = side_header(object);
  if (header != nullptr) cls->set(kSideHeaders);
  if (header == nullptr) header = header_in_front(object);
  // Without a header the object may be raw memory, with anything for an isa. Retains must not look in front.
  if (header == nullptr && !cls->has(kImmortal | kBlock | kSideHeaders)) cls->set(kSideHeaders);

  Class present = class_of(object);
  // A pool that recycles objects wipes one after its last release, and gives it a class to use it again.
  if (present == nullptr && header != nullptr && means_deallocating(header->count.load()))
    header->count.store(0);
  do {
    if (present != nullptr && header != nullptr && present->has(kHidden)) {
      // The object keeps its private methods.
      Class old = object_getClass(object);
      class_setSuperclass(present, cls);
      count_new_class(object, old, cls);
      return old;
    }
  } while (!isa_of(object).compare_exchange_weak(present, cls, std::memory_order_acq_rel));
  count_new_class(object, present, cls);
  return present;
}

BOOL object_isClass(id object) { return object != nullptr && class_isMetaClass(class_of(object)) != NO; }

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
