#include "classes/class_pair.h"

#include <objc/hooks.h>

#include <cstring>

#include "base/fatal.h"
#include "cache/cache.h"
#include "cache/table.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/ivar_layout.h"
#include "classes/method_index.h"
#include "classes/setup.h"
#include "classes/storage.h"
#include "classes/traits.h"
#include "classes/version.h"
#include "rcu/reclaim.h"

namespace impel {
namespace {

constexpr size_t kMostExtraBytes = size_t{1} << 30;

void build_pair(Class cls, Class meta, Class superclass, const char* name) IMPEL_REQUIRES(classes_lock()) {
  cls->isa = meta;
  cls->superclass.store(superclass, std::memory_order_relaxed);
  cls->name = meta->name = name;
  if (superclass == nullptr) cls->instance_size = -static_cast<int64_t>(sizeof(Class));
  link_pair(cls);
  set_up_locked(cls);
}

void free_one(Class cls) {
  free_method_index(cls);
  delete cls->subclasses;
}

void free_class(void* address, size_t /*bytes*/, const void* /*owner*/) {
  auto* cls = static_cast<Class>(address);
  if (!cls->has(kHidden)) free_one(cls->isa);
  free_one(cls);
  free_with_owned(cls);
}

}  // namespace

void add_builtin_class(Class cls, Class meta, Class superclass, const char* name, size_t instance_size,
                       uint32_t flags) {
  Guard guard{classes_lock()};
  build_pair(cls, meta, superclass, name);
  cls->instance_size = static_cast<int64_t>(instance_size);
  cls->set(flags);
  register_class(cls);
}

Class allocate_hidden_class(Class superclass) {
  Guard guard{classes_lock()};
  set_up_locked(superclass);
  Class cls = allocate_class(sizeof(objc_class));
  cls->isa = superclass->isa;
  cls->superclass.store(superclass, std::memory_order_relaxed);
  cls->name = superclass->name;
  Table::none().publish_in(cls);
  cls->set(kHidden | kLoaded | (superclass->info.load() & (kImmortal | kBlock)));
  lay_out_ivars(cls);
  join_tree(cls);
  derive_traits(cls);
  cls->set(kSetUp);
  return cls;
}

bool is_leaf(Class cls) {
  Guard guard{classes_lock()};
  // A root's metaclass is its subclass in the tree.
  return !has_subclasses(cls) || (cls->subclasses->size() == 1 && cls->subclasses->front() == cls->isa);
}

void dispose_class(Class cls) {
  {
    Guard guard{classes_lock()};
    if (!cls->has(kHidden)) {
      unregister_class(cls);
      leave_tree(cls->isa);
      discard_cache(cls->isa);
    }
    leave_tree(cls);
    discard_cache(cls);
    publish_version();  // another class may come to have this address
    retire({cls, 2 * sizeof(objc_class), nullptr, free_class});
  }
  reclaim_if_due();
}

}  // namespace impel

using namespace impel;

Class objc_allocateClassPair(Class superclass, const char* name, size_t extra_bytes) {
  if (name == nullptr || extra_bytes > kMostExtraBytes) return nullptr;
  if (superclass != nullptr && superclass->has(kMeta | kHidden)) return nullptr;
  Guard guard{classes_lock()};
  if (class_named(name) != nullptr) return nullptr;

  const size_t each = sizeof(objc_class) +
                      (extra_bytes + alignof(objc_class) - 1) / alignof(objc_class) * alignof(objc_class);
  Class cls = allocate_class(2 * each + std::strlen(name) + 1);
  char* memory = reinterpret_cast<char*>(cls);
  build_pair(cls, reinterpret_cast<Class>(memory + each), superclass, std::strcpy(memory + 2 * each, name));
  return cls;
}

void objc_registerClassPair(Class cls) {
  if (cls == nullptr || cls->has(kMeta | kHidden | kRegistered)) return;
  {
    Guard guard{classes_lock()};
    if (!register_class(cls)) return warn("class %s is not registered: another has that name", cls->name);
  }
  if (_objc_load_callback != nullptr) _objc_load_callback(cls, nullptr);
}
