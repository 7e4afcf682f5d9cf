// Reading protocols, and the protocols of a class.
#include "introspection/protocols.h"

#include <cstring>

#include "base/copy_list.h"
#include "classes/members.h"
#include "introspection/properties.h"

namespace impel {
namespace {

std::span<objc_method_description> methods_of(Protocol* protocol, bool required, bool instance) {
  ProtocolMethodList* list = protocol != nullptr ? protocol->methods_of(required, instance) : nullptr;
  return list != nullptr ? list->items() : std::span<objc_method_description>{};
}

const objc_method_description* find_description(Protocol* protocol, SEL name, bool required, bool instance) {
  return search_adopted(protocol, [&](Protocol* each) -> const objc_method_description* {
    for (const objc_method_description& method : methods_of(each, required, instance)) {
      if (sel_isEqual(method.name, name)) return &method;
    }
    return nullptr;
  });
}

objc_method_description with_plain_types(const objc_method_description& method) {
  return {method.name, sel_getType_np(method.name)};
}

}  // namespace
}  // namespace impel

using namespace impel;

const char* protocol_getName(Protocol* protocol) { return protocol != nullptr ? protocol->name : nullptr; }

BOOL protocol_isEqual(Protocol* first, Protocol* second) {
  return first == second ||
         (first != nullptr && second != nullptr && std::strcmp(first->name, second->name) == 0);
}

BOOL protocol_conformsToProtocol(Protocol* protocol, Protocol* other) {
  return search_adopted(protocol, [other](Protocol* each) { return protocol_isEqual(each, other); });
}

Protocol** protocol_copyProtocolList(Protocol* protocol, unsigned* count) {
  return copy_list(protocols_in(protocol != nullptr ? protocol->adopted : nullptr), count);
}

objc_method_description protocol_getMethodDescription(Protocol* protocol, SEL name, BOOL required,
                                                      BOOL instance) {
  const objc_method_description* method = find_description(protocol, name, required, instance);
  return method != nullptr ? with_plain_types(*method) : objc_method_description{};
}

const char* _protocol_getMethodTypeEncoding(Protocol* protocol, SEL name, BOOL required, BOOL instance) {
  const objc_method_description* method = find_description(protocol, name, required, instance);
  return method != nullptr ? method->types : nullptr;
}

objc_method_description* protocol_copyMethodDescriptionList(Protocol* protocol, BOOL required, BOOL instance,
                                                            unsigned* count) {
  std::vector<objc_method_description> methods;
  for (const auto& method : methods_of(protocol, required, instance))
    methods.push_back(with_plain_types(method));
  return copy_list(methods, count);
}

objc_property_t protocol_getProperty(Protocol* protocol, const char* name, BOOL required, BOOL instance) {
  return search_adopted(
      protocol, [&](Protocol* each) { return find_property(each->properties_of(required, instance), name); });
}

objc_property_t* protocol_copyPropertyList2(Protocol* protocol, unsigned* count, BOOL required,
                                            BOOL instance) {
  return copy_properties(protocol != nullptr ? protocol->properties_of(required, instance) : nullptr, count);
}

objc_property_t* protocol_copyPropertyList(Protocol* protocol, unsigned* count) {
  return protocol_copyPropertyList2(protocol, count, YES, YES);
}

BOOL class_conformsToProtocol(Class cls, Protocol* protocol) {
  if (protocol == nullptr) return NO;
  // Apple's looks at the class alone, but GNUstep Base leaves the superclasses to this function.
  while (cls != nullptr && !adopts_protocol(cls, protocol->name)) cls = cls->parent();
  return cls != nullptr;
}

Protocol** class_copyProtocolList(Class cls, unsigned* count) {
  return copy_list(protocols_in(cls != nullptr ? protocols_of(cls) : nullptr), count);
}

BOOL class_addProtocol(Class cls, Protocol* protocol) {
  if (cls == nullptr || protocol == nullptr) return NO;
  Guard guard{classes_lock()};
  if (adopts_protocol(cls, protocol->name)) return NO;
  add_protocol(cls, protocol);
  return YES;
}
