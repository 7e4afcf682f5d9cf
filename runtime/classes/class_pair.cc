#include "classes/class_pair.h"

#include <cstring>

#include "base/fatal.h"
#include "cache/cache.h"
#include "cache/table.h"
#include "classes/change.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/members.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "classes/storage.h"
#include "classes/traits.h"
#include "classes/version.h"
#include "profile/addresses.h"
#include "profile/sites.h"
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

void free_class(void* address, size_t /*bytes*/, const void* /*owner*/) {
  auto* cls = static_cast<Class>(address);
  if (!cls->has(kHidden)) free_method_index(cls->isa);
  free_method_index(cls);
  free_with_owned(cls);
}

// For a class or a metaclass that has no subclasses.
void take_apart(Class cls) IMPEL_REQUIRES(classes_lock()) {
  leave_tree(cls);
  delete std::exchange(cls->subclasses, nullptr);
  discard_cache(cls);
  retire_member_index(cls);
  if (!is_profiled()) return;
  forget_class_address(cls);
  forget_sites_of(cls);
}

// Fills a new class or metaclass with copies of another's methods, properties and protocols. What comes first
// in the original's lists hides what comes later, so each kind keeps its order.
void copy_contents(Class from, Class to) IMPEL_REQUIRES(classes_lock()) {
  std::vector<Method> methods;
  for (MethodList* list = from->methods.load(std::memory_order_relaxed); list != nullptr; list = list->next) {
    for (objc_method& method : list->items()) methods.push_back(&method);
  }
  auto* copies = own_list<MethodList>(to, methods.size());
  copies->count = static_cast<int32_t>(methods.size());
  for (size_t i = 0; i < methods.size(); ++i) {
    copies->items()[i].imp.store(implementation_of(methods[i]), std::memory_order_relaxed);
    copies->items()[i].selector = methods[i]->selector;
  }
  add_method_lists(to, copies, nullptr);

  const std::vector<objc_property> properties = items_in(properties_of(from));
  for (auto property = properties.rbegin(); property != properties.rend(); ++property)
    add_property(to, {own_text(to, property->name), own_text(to, property->attributes)});
  const std::vector<Protocol*> protocols = items_in(protocols_of(from));
  for (auto protocol = protocols.rbegin(); protocol != protocols.rend(); ++protocol)
    add_protocol(to, *protocol);
}

}  // namespace

void add_builtin_class(Class cls, size_t instance_size) {
  Guard guard{classes_lock()};
  build_pair(cls, cls->isa, cls->parent(), cls->name);
  cls->instance_size = static_cast<int64_t>(instance_size);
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
  cls->set(kHidden | kLoaded | (superclass->info.load() & (kImmortal | kBlock | kSideHeaders)));
  lay_out_ivars(cls);
  join_tree(cls);
  derive_traits(cls);
  cls->set(kSetUp);
  return cls;
}

bool is_leaf(Class cls) {
  Guard guard{classes_lock()};
  // A root class always has its own metaclass as a subclass.
  return !has_subclasses(cls) || (cls->subclasses->size() == 1 && cls->subclasses->front() == cls->isa);
}

void dispose_class(Class cls) {
  {
    Guard guard{classes_lock()};
    if (!cls->has(kHidden)) {
      unregister_class(cls);
      take_apart(cls->isa);
    }
    take_apart(cls);
    publish_version();  // callers that keep lookups must not mistake a later class at this address for it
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

Class objc_duplicateClass(Class original, const char* name, size_t extra_bytes) {
  if (original == nullptr || original->has(kMeta | kHidden)) return nullptr;
  Class cls = objc_allocateClassPair(original->parent(), name, extra_bytes);
  if (cls == nullptr) return nullptr;
  {
    Guard guard{classes_lock()};
    set_up_locked(original);
    for (const objc_ivar& ivar : ivars_of(original)) add_ivar(cls, ivar);
    cls->instance_size = original->instance_size;
    cls->version = original->version;
    require_alignment(cls, instance_alignment(original));
    copy_contents(original, cls);
    copy_contents(original->isa, cls->isa);
  }
  objc_registerClassPair(cls);
  if (cls->has(kRegistered)) return cls;
  dispose_class(cls);  // another thread has taken the name
  return nullptr;
}
