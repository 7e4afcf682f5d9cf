// The miss path: what a send does when the probe finds nothing. For an initialised class it waits for no lock
// and calls neither malloc nor free, so it finishes wherever other threads are stopped, and works in a signal
// handler. The program's own code is called with no lock held.
#pragma once

#include "abi/layout.h"
#include "selectors/selectors.h"

// An implementation, in assembly, that returns zero in the integer and vector registers.
extern "C" id impel_return_zero(id receiver, SEL selector, ...);

namespace impel {

struct Answer {
  IMP imp = nullptr;
  Method method = nullptr;  // null if `imp` is a forwarder, whose answer must not be kept
};

// Initialises the class, searches, and caches what it finds. Empty if there is no such method.
Answer look_up(Class cls, SEL selector);

// For a question about a method, which is not a send: it initialises nothing, and no observer hears of it. It
// caches the answer, and counts as a miss, only if the class is initialised.
Method find_and_cache(Class cls, SEL selector);

// All the steps of a send, starting in `cls`. May replace the receiver with a forwarding target.
Answer look_up_or_forward(id& receiver, SEL selector, Class cls);

// The same for a caller that cannot be given another receiver. It reaches a target through _objc_msgForward.
IMP look_up_for_receiver(id receiver, SEL selector, Class cls);

// What _objc_msgForward does: the steps of a send that follow the resolver. See forward_handler() for the
// flag.
IMP forward_message(id& receiver, SEL selector, bool after_result_address);

IMP zero_result_by_type(SEL selector);

// What a send to nil calls: an implementation that returns zero where the selector's result is expected.
inline IMP zero_result_for(SEL selector) {
  return some_result_is_x87.load(std::memory_order_relaxed) ? zero_result_by_type(selector)
                                                            : impel_return_zero;
}

// Ends the program if the receiver has a tag that no class is registered for.
Class class_for_send(id receiver, SEL selector);

void start_dispatch();

}  // namespace impel
