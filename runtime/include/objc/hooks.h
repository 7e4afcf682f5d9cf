// Function pointers through which a Foundation or a language bridge changes what the runtime does.
// Set them before other threads start. They are called with no lock held.
#ifndef IMPEL_OBJC_HOOKS_H
#define IMPEL_OBJC_HOOKS_H

#include <objc/runtime.h>

struct objc_category;

// Supplies a class that objc_getClass() does not know.
IMPEL_API Class (*_objc_lookup_class)(const char* name);

// Told of each class as it loads (`category` is null), and of each category.
IMPEL_API void (*_objc_load_callback)(Class cls, struct objc_category* category);

// Takes the place of the resolvers and forwardingTargetForSelector: when a method is missing. Returns the
// object to send to, the receiver itself to have the lookup repeated, or nil.
IMPEL_API id (*objc_proxy_lookup)(id receiver, SEL selector);

// The last resort: returns what to call in place of the missing method.
IMPEL_API IMP (*__objc_msg_forward2)(id receiver, SEL selector);
// The same, as a slot.
IMPEL_API struct objc_slot* (*__objc_msg_forward3)(id receiver, SEL selector);

// Called for an exception that nothing catches. objc_setUncaughtExceptionHandler() sets it.
IMPEL_API void (*_objc_unexpected_exception)(id exception);

// Lets @catch take another language's exception. Given the unwinder's exception class, returns Nil or a
// class with +exceptionWithForeignException:, whose argument is a struct _Unwind_Exception*. Its instances
// may have -rethrow, which is sent when one is thrown again.
IMPEL_API Class (*_objc_class_for_boxing_foreign_exception)(int64_t exception_class);

// For classes that count their own references: returns the object, or nil if it is being destroyed.
IMPEL_API id (*_objc_weak_load)(id object);

// Never called, because Impel dispatches by name alone.
IMPEL_API IMP (*_objc_selector_type_mismatch2)(Class cls, SEL selector, struct objc_slot2* found);
// Never called either.
IMPEL_API struct objc_slot* (*_objc_selector_type_mismatch)(Class cls, SEL selector, struct objc_slot* found);

typedef IMP (*objc_tracing_hook)(id receiver, SEL selector, IMP method, int returning, void* result);
// Returns ENOTSUP: see OBJC_CAP_TRACING in objc/capabilities.h. `impel record` traces a program's sends.
IMPEL_API int objc_registerTracingHook(SEL selector, objc_tracing_hook hook);

#endif
