// The steps that follow when a class has no method for a selector.
#pragma once

#include "abi/layout.h"

namespace impel {

// Sends +resolveInstanceMethod: or +resolveClassMethod:. False if the class has no resolver.
bool run_resolver(Class cls, SEL selector);

// The object that should get the message instead, or nil.
id forwarding_target(id receiver, SEL selector);

// What the forwarding hooks supply, or else an implementation that reports an unrecognised selector.
IMP forwarder(id receiver, SEL selector);

}  // namespace impel
