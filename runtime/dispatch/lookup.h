// The miss path: what a send does when the probe finds nothing. User code is called with no lock held.
#pragma once

#include "abi/layout.h"

namespace impel {

struct Answer {
  IMP imp = nullptr;
  Method method = nullptr;  // null if `imp` is a forwarder, whose answer must not be kept
};

// Initialises the class, searches, and caches what it finds. Empty if there is no such method.
Answer look_up(Class cls, SEL selector);

// All the steps of a send, starting in `cls`. May replace the receiver with a forwarding target.
Answer look_up_or_forward(id& receiver, SEL selector, Class cls);

// The same for a caller that will pass the receiver itself, so a target has to be reached through a stub.
IMP look_up_for_receiver(id receiver, SEL selector, Class cls);

// Ends the program if the receiver has a tag that no class is registered for.
Class class_for_send(id receiver, SEL selector);

void start_dispatch();

}  // namespace impel

// Implementations, in assembly, that suit a method of any type. One forwards; the other returns zero.
extern "C" id impel_forward(id receiver, SEL selector, ...);
extern "C" id impel_return_zero(id receiver, SEL selector, ...);
