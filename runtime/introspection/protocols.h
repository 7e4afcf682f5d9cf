// The registry of protocols. Of the copies that images have of one protocol, the first to load is registered.
#pragma once

#include <vector>

#include "classes/protocol.h"

namespace impel {

// Registers the classes Object and Protocol.
void register_protocol_classes();

// Returns the registered protocol of this one's name, which it becomes if it is the first.
Protocol* load_protocol(Protocol* protocol);

// The registered protocols for a chain of lists, each once.
[[nodiscard]] std::vector<Protocol*> protocols_in(ProtocolList* list);

}  // namespace impel
