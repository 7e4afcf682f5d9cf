// The class_ functions that are not about methods or members, and the older names of public functions.
#include <objc/runtime-deprecated.h>

#include "base/fatal.h"
#include "classes/change.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/initialize.h"
#include "classes/setup.h"
#include "rcu/reclaim.h"

using namespace impel;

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

id objc_get_class(const char* name) { return objc_getClass(name); }

id objc_lookup_class(const char* name) { return objc_getClass(name); }

id objc_get_meta_class(const char* name) { return objc_getMetaClass(name); }

// A walk has its own list of the classes, which is freed when it reaches the end.
Class objc_next_class(void** state) {
  if (state == nullptr) return nullptr;
  if (*state == nullptr) *state = new std::vector<Class>(registered_classes());
  auto* remaining = static_cast<std::vector<Class>*>(*state);
  if (remaining->empty()) {
    delete remaining;
    *state = nullptr;
    return nullptr;
  }
  Class cls = remaining->back();
  remaining->pop_back();
  return cls;
}

Class class_pose_as(Class impostor, Class original) {
  warn("class %s cannot pose as %s: compiled code refers to classes directly", class_getName(impostor),
       class_getName(original));
  return nullptr;
}

IMP class_lookupMethod(Class cls, SEL name) { return class_getMethodImplementation(cls, name); }

BOOL class_respondsToMethod(Class cls, SEL name) { return class_respondsToSelector(cls, name); }

id class_createInstanceFromZone(Class cls, size_t extra_bytes, void* /*zone*/) {
  return class_createInstance(cls, extra_bytes);
}

id object_copyFromZone(id object, size_t extra_bytes, void* /*zone*/) {
  return object_copy(object, extra_bytes);
}

id objc_retainedObject(objc_objectptr_t pointer) { return static_cast<id>(const_cast<void*>(pointer)); }

id objc_unretainedObject(objc_objectptr_t pointer) { return objc_retainedObject(pointer); }

objc_objectptr_t objc_unretainedPointer(id object) { return object; }
