// Traits are flags that a class has because of its methods and its superclasses' methods.
// Some are shortcuts. For example, objc_retain() changes the count itself, and sends no -retain, if the class
// has kRuntimeCounts. A class has a shortcut only if no method of the program's would have seen the message.
// The others say that a method exists, such as -dealloc or .cxx_destruct, so that nobody need search for it.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// From the class's own methods and its superclass's traits.
void derive_traits(Class cls) IMPEL_REQUIRES(classes_lock());

// For the class, its metaclass and all that inherit from them.
void rederive_traits(Class cls) IMPEL_REQUIRES(classes_lock());

// Call this when new methods are linked but not yet published. It takes away the shortcuts that they will
// end, so that a thread that has seen one of the methods cannot then bypass another.
void withdraw_shortcuts(Class cls) IMPEL_REQUIRES(classes_lock());

// Call this before a method's implementation changes. A swizzled -retain must be sent, as an overridden one
// is.
void note_swizzled(Method method) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
