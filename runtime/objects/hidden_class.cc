#include "objects/hidden_class.h"

#include "abi/object.h"
#include "base/monitor.h"
#include "classes/class_pair.h"
#include "objects/associations.h"

using namespace impel;

namespace {

// The class that holds methods for this object alone. For a class object that is its metaclass. Null for a
// small object, which has no isa to change.
Class private_class_of(id object) {
  if (object == nullptr || tag_of(object) != 0) return nullptr;
  const MonitorGuard monitor{object, MonitorUse::kHiddenClass};
  Class cls = class_of(object);
  if (cls->has(kHidden | kMeta)) return cls;
  Class hidden = allocate_hidden_class(cls);
  // object_setClass() takes no monitor, and its change must not be lost.
  while (!isa_of(object).compare_exchange_strong(cls, hidden, std::memory_order_acq_rel)) {
    dispose_class(hidden);
    hidden = allocate_hidden_class(cls);
  }
  return hidden;
}

}  // namespace

void impel::drop_hidden_class(id object) {
  Class cls = class_of(object);
  if (!cls->has(kHidden)) return;
  isa_of(object).store(object_getClass(object), std::memory_order_release);
  dispose_class(cls);  // it has no subclasses, since a clone would have kept this object alive
}

BOOL object_addMethod_np(id object, SEL name, IMP implementation, const char* types) {
  return class_addMethod(private_class_of(object), name, implementation, types);
}

IMP object_replaceMethod_np(id object, SEL name, IMP implementation, const char* types) {
  return class_replaceMethod(private_class_of(object), name, implementation, types);
}

id object_clone_np(id object) {
  Class inherited = private_class_of(object);
  if (inherited == nullptr || inherited->has(kMeta)) return nullptr;
  id clone = class_createInstance(object_getClass(object), 0);
  if (clone == nullptr) return nullptr;
  clone->isa = allocate_hidden_class(inherited);
  objc_setAssociatedObject(clone, &kPrototypeKey, object, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
  return clone;
}

id object_getPrototype_np(id object) { return objc_getAssociatedObject(object, &kPrototypeKey); }
