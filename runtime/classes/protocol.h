// A protocol as clang emits it, and the walk through the protocols that it adopts.
// Each image that uses a protocol has its own copy, so protocols are compared by name. A registered protocol
// never changes and is never freed, so reading one takes no lock.
#pragma once

#include <vector>

#include "abi/layout.h"
#include "base/pointer_map.h"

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
  impel::ProtocolList* adopted;              // one list, not a chain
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

// Calls `look` with the protocol and then with all that it adopts, depth first, and returns the first result
// that is not null or false.
template <typename Look>
auto search_adopted(Protocol* protocol, Look look) -> decltype(look(protocol)) {
  // Many paths can lead to one protocol. A short walk may repeat itself, which spares it an allocation.
  constexpr size_t kShortWalk = 32;
  PointerMap<bool> seen;
  std::vector<Protocol*> later;
  for (size_t steps = 0; protocol != nullptr; ++steps) {
    std::span<Protocol*> adopted;
    if (steps < kShortWalk || !std::exchange(seen[protocol], true)) {
      if (const auto found = look(protocol)) return found;
      if (protocol->adopted != nullptr) adopted = protocol->adopted->items();
    }
    if (!adopted.empty()) {
      later.insert(later.end(), adopted.rbegin(), adopted.rend() - 1);
      protocol = adopted.front();
    } else if (!later.empty()) {
      protocol = later.back();
      later.pop_back();
    } else {
      break;
    }
  }
  return {};
}

}  // namespace impel
