// Registering a class that was made at run time. It is the loader's job, since compiled code may be waiting
// for it.
#include <objc/hooks.h>

#include "abi/rules.h"
#include "base/fatal.h"
#include "classes/class_table.h"
#include "loader/abi_loader.h"
#include "rcu/reclaim.h"

using namespace impel;

void (*_objc_load_callback)(Class cls, objc_category* category);

void objc_registerClassPair(Class cls) {
  if (cls == nullptr || cls->has(kMeta | kHidden | kRegistered)) return;
  bool was_awaited = false;
  {
    Guard guard{classes_lock()};
    if (!register_class(cls)) return warn("class %s is not registered: another has that name", cls->name);
    was_awaited = is_awaited(cls->name);
  }
  reclaim_if_due();
  if (rules::kAnnouncesClassesMadeAtRunTime && _objc_load_callback != nullptr)
    _objc_load_callback(cls, nullptr);
  if (was_awaited) resume_loading(cls);
}
