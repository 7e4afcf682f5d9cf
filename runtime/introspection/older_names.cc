// The functions of <objc/runtime-deprecated.h>, most of which are other names for newer ones.
#include <objc/runtime.h>

#include "base/fatal.h"
#include "classes/class_table.h"

using namespace impel;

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
