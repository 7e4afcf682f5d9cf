// Protocols. One that was compiled for GCC's runtime ends after its required methods, so nothing that follows
// them in objc_protocol may be read.
#include <cstring>
#include <vector>

#include "base/copy_list.h"
#include "classes/members.h"
#include "classes/protocol.h"
#include "gcc/library.h"

using namespace impel;

namespace {

// In C, these functions take any object.
bool is_protocol(const Protocol* protocol) {
  return protocol != nullptr && std::strcmp(protocol->isa->name, "Protocol") == 0;
}

std::span<objc_method_description> described_methods(Protocol* protocol, bool required, bool instance) {
  ProtocolMethodList* list =
      required && is_protocol(protocol) ? protocol->methods_of(true, instance) : nullptr;
  return list != nullptr ? list->items() : std::span<objc_method_description>{};
}

}  // namespace

const char* protocol_getName(Protocol* protocol) { return is_protocol(protocol) ? protocol->name : nullptr; }

BOOL protocol_isEqual(Protocol* first, Protocol* second) {
  return first == second ||
         (is_protocol(first) && is_protocol(second) && std::strcmp(first->name, second->name) == 0);
}

BOOL protocol_conformsToProtocol(Protocol* protocol, Protocol* other) {
  if (!is_protocol(protocol) || !is_protocol(other)) return NO;
  return search_adopted(protocol,
                        [other](Protocol* each) { return std::strcmp(each->name, other->name) == 0; });
}

// Does not look in the protocols that this one adopts.
objc_method_description protocol_getMethodDescription(Protocol* protocol, SEL name, BOOL required,
                                                      BOOL instance) {
  for (const objc_method_description& method : described_methods(protocol, required, instance)) {
    if (sel_isEqual(method.name, name)) return method;
  }
  return {};
}

objc_method_description* protocol_copyMethodDescriptionList(Protocol* protocol, BOOL required, BOOL instance,
                                                            unsigned* count) {
  const std::span methods = described_methods(protocol, required, instance);
  return copy_list(std::vector(methods.begin(), methods.end()), count);
}

objc_property_t protocol_getProperty(Protocol*, const char*, BOOL, BOOL) { return nullptr; }

objc_property_t* protocol_copyPropertyList(Protocol* /*protocol*/, unsigned* count) {
  return copy_list(std::vector<objc_property_t>{}, count);
}

// These two give each module's own copy of a protocol, which is what its @protocol() gives.
Protocol** protocol_copyProtocolList(Protocol* protocol, unsigned* count) {
  return copy_list(items_in(is_protocol(protocol) ? protocol->adopted : nullptr), count);
}

Protocol** class_copyProtocolList(Class cls, unsigned* count) {
  return copy_list(items_in(cls != nullptr ? protocols_of(cls) : nullptr), count);
}

// Does not look in the superclasses.
BOOL class_conformsToProtocol(Class cls, Protocol* protocol) {
  return cls != nullptr && is_protocol(protocol) && adopts_protocol(cls, protocol->name);
}

BOOL class_addProtocol(Class cls, Protocol* protocol) {
  return is_protocol(protocol) && common_class_addProtocol(cls, protocol) != NO;
}
