// +load methods, which each ABI's loader calls in its own order.
// While it loads an image, a loader calls them inside the LoadMonitor, so that other threads can wait. For a
// class that is made at run time it leaves the monitor first. The dynamic linker's lock is not held then, and
// a +load that needed it would deadlock with a thread that was opening a bundle.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Returns the +load in these class methods of `cls` or of a category, or null. If there is one, other
// threads' first messages to the class wait until call_load_method() has been through it.
IMP expect_load_method(Class cls, MethodList* class_methods) IMPEL_REQUIRES(classes_lock());

enum class LoadOf { kClass, kCategory };

// It is called directly, so a category's does not hide its class's.
void call_load_method(Class cls, IMP load, LoadOf owner);

// Whether this thread is inside the +load of this class or a superclass, as when that has opened a bundle.
// The +load methods of the class and its categories must then be left to the outer call of the loader.
bool is_held_up(Class cls) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
