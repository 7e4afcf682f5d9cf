// Sending messages. Cast a send function, or an IMP, to the method's own type before calling it.
#ifndef IMPEL_OBJC_MESSAGE_H
#define IMPEL_OBJC_MESSAGE_H

#include <objc/objc-types.h>

#ifndef __GNUSTEP_MSGSEND__
#define __GNUSTEP_MSGSEND__
#endif

// Finds the receiver's method and calls it with all the arguments. A nil receiver gives zero.
IMPEL_API id objc_msgSend(id self, SEL selector, ...);
// For a method that returns a structure in memory.
IMPEL_API void objc_msgSend_stret(id self, SEL selector, ...);
// For a method that returns long double.
IMPEL_API long double objc_msgSend_fpret(id self, SEL selector, ...);
// For a method that returns _Complex long double.
IMPEL_API __complex__ long double objc_msgSend_fp2ret(id self, SEL selector, ...);

// As objc_msgSend(), but the search starts at the class in `super`.
IMPEL_API id objc_msgSendSuper(struct objc_super* super, SEL selector, ...);
// The same for a method that returns a structure in memory.
IMPEL_API void objc_msgSendSuper_stret(struct objc_super* super, SEL selector, ...);

// Calls the method's implementation with the method's selector as `_cmd`, and no lookup. A nil receiver or a
// null method gives zero, as objc_msgSend() and objc_msgSend_stret() do for nil.
IMPEL_API id method_invoke(id receiver, Method method, ...);
// The same for a method that returns a structure in memory.
IMPEL_API void method_invoke_stret(id receiver, Method method, ...);

// Forwards a message as if the receiver had no method for it, without asking the resolver. Either can be made
// a method's implementation. A nil receiver gives zero.
IMPEL_API id _objc_msgForward(id receiver, SEL selector, ...);
// The same for a method that returns a structure in memory.
IMPEL_API void _objc_msgForward_stret(id receiver, SEL selector, ...);

// The first half of a send: the function to call, never null. For a nil receiver or a null selector it
// returns zero, but does not write a structure that is returned in memory.
IMPEL_API IMP objc_msg_lookup(id receiver, SEL selector);
// The same, but the search starts at the class in `super`.
IMPEL_API IMP objc_msg_lookup_super(struct objc_super* super, SEL selector);
// As objc_msg_lookup(), but may replace the receiver with the object that the message is forwarded to.
IMPEL_API IMP objc_msg_lookup2(id* receiver, SEL selector);

// Code that includes only this header expects the rest of the API, as with libobjc2.
#include <objc/runtime.h>

#endif
