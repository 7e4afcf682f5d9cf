// Finding classes, and the class_ functions that are not about methods.
#include <objc/hooks.h>

#include "base/copy_list.h"
#include "base/fatal.h"
#include "classes/change.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/initialize.h"
#include "classes/setup.h"
#include "classes/storage.h"
#include "rcu/reclaim.h"

using namespace impel;

Class (*_objc_lookup_class)(const char* name);
void (*_objc_load_callback)(Class cls, objc_category* category);

Class objc_lookUpClass(const char* name) {
  if (name == nullptr) return nullptr;
  Guard guard{classes_lock()};
  return class_named(name);
}

id objc_getClass(const char* name) {
  Class cls = objc_lookUpClass(name);
  if (cls == nullptr && name != nullptr && _objc_lookup_class != nullptr) cls = _objc_lookup_class(name);
  return reinterpret_cast<id>(cls);
}

id objc_getMetaClass(const char* name) {
  id cls = objc_getClass(name);
  return cls != nullptr ? cls->isa->as_object() : nullptr;
}

Class objc_getRequiredClass(const char* name) {
  id cls = objc_getClass(name);
  if (cls == nullptr) fatal("there is no class named %s", name != nullptr ? name : "(null)");
  return reinterpret_cast<Class>(cls);
}

int objc_getClassList(Class* buffer, int capacity) {
  Guard guard{classes_lock()};
  const std::vector<Class> all = registered_classes();
  const int total = static_cast<int>(all.size());
  if (buffer == nullptr || capacity <= 0) return total;
  // Apple returns the total here too, but GNUstep Base takes the result as the number copied.
  return static_cast<int>(std::copy_n(all.begin(), std::min(total, capacity), buffer) - buffer);
}

Class* objc_copyClassList(unsigned* count) {
  Guard guard{classes_lock()};
  return copy_list(registered_classes(), count);
}

BOOL class_registerAlias_np(Class cls, const char* alias) {
  if (cls == nullptr || alias == nullptr) return NO;
  Guard guard{classes_lock()};
  if (Class named = class_named(alias)) return named == cls;
  return register_alias(own_text(cls, alias), cls);
}

// libobjc2 exports this without declaring it.
IMPEL_API Class alias_getClass(const char* alias);
Class alias_getClass(const char* alias) { return objc_lookUpClass(alias); }

const char* class_getName(Class cls) { return cls != nullptr ? cls->name : "nil"; }

Class class_getSuperclass(Class cls) { return cls != nullptr ? cls->parent() : nullptr; }

Class class_setSuperclass(Class cls, Class superclass) {
  if (cls == nullptr || superclass == nullptr) return nullptr;
  // No send will stop to do this, and none may reach a class that has not had it.
  if (cls->has(kInitializeBegun | kInitialized)) initialize(superclass);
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
