// Protocols by name, and those made at run time. Writers hold the kProtocols lock, and readers none.
#include <bit>
#include <cstdlib>
#include <cstring>
#include <unordered_set>

#include "base/copy_list.h"
#include "base/fatal.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "classes/class_pair.h"
#include "classes/members.h"
#include "introspection/properties.h"
#include "introspection/protocols.h"
#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"
#include "selectors/images.h"
#include "selectors/selectors.h"

namespace {
constinit objc_class object_metaclass = impel::builtin_metaclass("Object");
constinit objc_class protocol_metaclass = impel::builtin_metaclass("Protocol");
}  // namespace

// Programs can name the runtime's two classes, so these have the symbols that the compiler gives a class.
#pragma GCC visibility push(default)
constinit objc_class object_class asm("._OBJC_CLASS_Object") = impel::builtin_class("Object",
                                                                                    &object_metaclass,
                                                                                    nullptr);
constinit objc_class protocol_class asm("._OBJC_CLASS_Protocol") = impel::builtin_class("Protocol",
                                                                                        &protocol_metaclass,
                                                                                        &object_class,
                                                                                        impel::kImmortal);
constinit Class object_class_reference asm("._OBJC_REF_CLASS_Object") = &object_class;
constinit Class protocol_class_reference asm("._OBJC_REF_CLASS_Protocol") = &protocol_class;
// libobjc2 exports the two under these names.
extern objc_class _OBJC_CLASS_Object __attribute__((alias("._OBJC_CLASS_Object")));
extern objc_class _OBJC_CLASS_Protocol __attribute__((alias("._OBJC_CLASS_Protocol")));
#pragma GCC visibility pop

namespace impel {
namespace {

Lock& registry_lock() { return lock_of(Rank::kProtocols); }

constinit ReadMostlyTable<Protocol*> protocols_by_name;

// Those that are allocated, and not yet registered.
constinit Immortal<PointerMap<Protocol*>> unfinished IMPEL_GUARDED_BY(registry_lock());

// Returns the registered protocol of this one's name, which it becomes if it is the first.
Protocol* register_first(Protocol* protocol) IMPEL_REQUIRES(registry_lock()) {
  if (protocol->isa != &protocol_class) protocol->isa = &protocol_class;
  if (Protocol* first = objc_getProtocol(protocol->name)) return first;
  protocols_by_name.insert(hash_name(protocol->name), protocol);
  return protocol;
}

bool may_change(Protocol* protocol) IMPEL_REQUIRES(registry_lock()) {
  if (unfinished->find(protocol) != nullptr) return true;
  warn("protocol %s is registered, and can no longer be changed", protocol->name);
  return false;
}

template <typename List, typename Item>
void append(List*& list, const Item& item) {
  const List header = list != nullptr ? *list : List{};
  // The list doubles when it is full.
  if (const size_t count = header.count; count == 0 || std::has_single_bit(count))
    list =
        static_cast<List*>(std::realloc(list, sizeof(List) + std::max<size_t>(1, 2 * count) * sizeof(Item)));
  if (list == nullptr) fatal("out of memory");
  *list = header;
  ++list->count;
  list->items().back() = item;
}

}  // namespace

void register_protocol_classes() {
  add_image(&object_metaclass, {});
  add_builtin_class(&object_class, sizeof(Class));
  add_builtin_class(&protocol_class, sizeof(Protocol));
}

Protocol* load_protocol(Protocol* protocol) {
  Guard guard{registry_lock()};
  return register_first(protocol);
}

std::vector<Protocol*> protocols_in(ProtocolList* list) {
  std::vector<Protocol*> protocols;
  std::unordered_set<Protocol*> seen;
  for (Protocol* copy : items_in(list)) {
    Protocol* registered = objc_getProtocol(copy->name);
    if (registered == nullptr) registered = copy;
    if (seen.insert(registered).second) protocols.push_back(registered);
  }
  return protocols;
}

}  // namespace impel

using namespace impel;

Protocol* objc_getProtocol(const char* name) {
  if (name == nullptr) return nullptr;
  const ReadSection section;
  Protocol* found = protocols_by_name.find(
      hash_name(name), [name](Protocol* protocol) { return std::strcmp(protocol->name, name) == 0; });
  happens_after(&registry_lock());
  return found;
}

Protocol** objc_copyProtocolList(unsigned* count) {
  std::vector<Protocol*> all;
  const ReadSection section;
  protocols_by_name.for_each([&all](Protocol* protocol) { all.push_back(protocol); });
  happens_after(&registry_lock());
  return copy_list(all, count);
}

Protocol* objc_allocateProtocol(const char* name) {
  if (name == nullptr || objc_getProtocol(name) != nullptr) return nullptr;
  Guard guard{registry_lock()};
  auto* protocol = new Protocol{.isa = &protocol_class, .name = strdup(name)};
  return (*unfinished)[protocol] = protocol;
}

void objc_registerProtocol(Protocol* protocol) {
  if (protocol == nullptr) return;
  Guard guard{registry_lock()};
  if (register_first(protocol) != protocol) {
    return warn("protocol %s is not registered: another has that name", protocol->name);
  }
  unfinished->take(protocol);
}

void protocol_addMethodDescription(Protocol* protocol, SEL name, const char* types, BOOL required,
                                   BOOL instance) {
  if (protocol == nullptr || name == nullptr) return;
  SEL typed = sel_registerTypedName_np(sel_getName(name), types);
  Guard guard{registry_lock()};
  if (!may_change(protocol)) return;
  append(protocol->methods_of(required, instance), objc_method_description{typed, sel_getType_np(typed)});
}

void protocol_addProperty(Protocol* protocol, const char* name, const objc_property_attribute_t* attributes,
                          unsigned count, BOOL required, BOOL instance) {
  if (protocol == nullptr || name == nullptr) return;
  Guard guard{registry_lock()};
  if (!may_change(protocol)) return;
  append(
      protocol->properties_of(required, instance),
      objc_property{.name = strdup(name), .attributes = strdup(join_attributes(attributes, count).c_str())});
}

void protocol_addProtocol(Protocol* protocol, Protocol* adopted) {
  if (protocol == nullptr || adopted == nullptr) return;
  Guard guard{registry_lock()};
  if (!may_change(protocol)) return;
  // This rule keeps a protocol from ever adopting itself.
  if (unfinished->find(adopted) != nullptr) {
    return warn("protocol %s cannot adopt %s, which is not registered yet", protocol->name, adopted->name);
  }
  append(protocol->adopted, adopted);
}
