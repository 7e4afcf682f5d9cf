// The steps that follow when a class has no method for a selector.
#pragma once

#include "abi/layout.h"

namespace impel {

// Sends +resolveInstanceMethod: or +resolveClassMethod:. Returns whether to look for the method again. Sends
// nothing if the class has no resolver or this thread is already inside it for this selector.
bool run_resolver(Class cls, SEL selector);

// The object that should get the message instead, or nil.
id forwarding_target(id receiver, SEL selector);

// What objc_setForwardHandler() set, or null. `after_result_address` says that the receiver is the second
// argument, as it is on x86-64 for a method that returns a structure in memory.
IMP forward_handler(bool after_result_address);

// What the forward handler or the forwarding hooks supply, or else an implementation that reports an
// unrecognised selector.
IMP forwarder(id receiver, SEL selector);

// The last of those. Never null. GCC's ABI has its own, in gcc/forwarding.cc.
IMP last_forwarder(SEL selector);

}  // namespace impel
