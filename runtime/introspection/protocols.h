// Protocols. Each image that uses one has its own copy, and the first to load stands for them all.
// A registered protocol never changes and is never freed, so reading one takes no lock.
#pragma once

#include <vector>

#include "abi/layout.h"

namespace impel {

struct ProtocolMethodList {
  int32_t count;
  int32_t item_size;

  // Each has a typed selector, and the extended encoding.
  std::span<objc_method_description> items() { return items_after<objc_method_description>(this); }
};

}  // namespace impel

struct objc_protocol {
  Class isa;  // arrives as the ABI's version number
  const char* name;
  impel::ProtocolList* adopted;
  impel::ProtocolMethodList* methods[2][2];  // [optional][of the class]
  impel::PropertyList* properties[2][2];     // [of the class][optional]

  impel::ProtocolMethodList*& methods_of(bool required, bool instance) {
    return methods[!required][!instance];
  }
  impel::PropertyList*& properties_of(bool required, bool instance) {
    return properties[!instance][!required];
  }
};

namespace impel {

// Registers the classes Object and Protocol.
void register_protocol_classes();

// Returns the registered protocol of this one's name, which it becomes if it is the first.
Protocol* load_protocol(Protocol* protocol);

// The registered protocols for a chain of lists, each once.
[[nodiscard]] std::vector<Protocol*> protocols_in(ProtocolList* list);

}  // namespace impel
