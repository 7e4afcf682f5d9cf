// Protocols by name, and those made at run time. Everything here is under the kProtocols lock.
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/copy_list.h"
#include "base/fatal.h"
#include "base/locks.h"
#include "classes/class_pair.h"
#include "introspection/attributes.h"
#include "introspection/protocols.h"

namespace impel {
namespace {

constinit objc_class object_class{}, object_metaclass{}, protocol_class{}, protocol_metaclass{};

Lock& registry_lock() { return lock_of(Rank::kProtocols); }

struct ProtocolRegistry {
  std::unordered_map<std::string_view, Protocol*> by_name;
  std::unordered_set<Protocol*> unfinished;  // allocated, and not yet registered
};

// Never destroyed, since exit handlers look protocols up.
ProtocolRegistry& protocol_registry() IMPEL_REQUIRES(registry_lock()) {
  static constinit ProtocolRegistry* instance = nullptr;
  return *(instance != nullptr ? instance : instance = new ProtocolRegistry);
}

Protocol* register_first(Protocol* protocol) IMPEL_REQUIRES(registry_lock()) {
  if (protocol->isa != &protocol_class) protocol->isa = &protocol_class;
  return protocol_registry().by_name.try_emplace(protocol->name, protocol).first->second;
}

bool may_change(Protocol* protocol) IMPEL_REQUIRES(registry_lock()) {
  if (protocol_registry().unfinished.contains(protocol)) return true;
  warn("protocol %s is registered, and can no longer be changed", protocol->name);
  return false;
}

template <typename List, typename Item>
void append(List*& list, const Item& item) {
  const List header = list != nullptr ? *list : List{};
  list = static_cast<List*>(std::realloc(list, sizeof(List) + (header.count + 1) * sizeof(Item)));
  if (list == nullptr) fatal("out of memory");
  *list = header;
  ++list->count;
  list->items().back() = item;
}

}  // namespace

void register_protocol_classes() {
  add_builtin_class(&object_class, &object_metaclass, nullptr, "Object", sizeof(Class), 0);
  add_builtin_class(&protocol_class, &protocol_metaclass, &object_class, "Protocol", sizeof(Protocol),
                    kImmortal);
}

Protocol* load_protocol(Protocol* protocol) {
  Guard guard{registry_lock()};
  return register_first(protocol);
}

std::vector<Protocol*> protocols_in(ProtocolList* list) {
  std::vector<Protocol*> protocols;
  std::unordered_set<Protocol*> seen;
  for (; list != nullptr; list = list->next) {
    for (Protocol* copy : list->items()) {
      Protocol* registered = objc_getProtocol(copy->name);
      if (registered == nullptr) registered = copy;
      if (seen.insert(registered).second) protocols.push_back(registered);
    }
  }
  return protocols;
}

}  // namespace impel

using namespace impel;

Protocol* objc_getProtocol(const char* name) {
  if (name == nullptr) return nullptr;
  Guard guard{registry_lock()};
  const auto found = protocol_registry().by_name.find(name);
  return found != protocol_registry().by_name.end() ? found->second : nullptr;
}

Protocol** objc_copyProtocolList(unsigned* count) {
  Guard guard{registry_lock()};
  std::vector<Protocol*> all;
  for (const auto& [name, protocol] : protocol_registry().by_name) all.push_back(protocol);
  return copy_list(all, count);
}

Protocol* objc_allocateProtocol(const char* name) {
  if (name == nullptr) return nullptr;
  Guard guard{registry_lock()};
  if (protocol_registry().by_name.contains(name)) return nullptr;
  return *protocol_registry()
              .unfinished.insert(new Protocol{.isa = &protocol_class, .name = strdup(name)})
              .first;
}

void objc_registerProtocol(Protocol* protocol) {
  if (protocol == nullptr) return;
  Guard guard{registry_lock()};
  if (register_first(protocol) != protocol) {
    return warn("protocol %s is not registered: another has that name", protocol->name);
  }
  protocol_registry().unfinished.erase(protocol);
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
  // So adoption can never go round in a circle.
  if (protocol_registry().unfinished.contains(adopted)) {
    return warn("protocol %s cannot adopt %s, which is not registered yet", protocol->name, adopted->name);
  }
  append(protocol->adopted, adopted);
}
