// +load methods, which each ABI's loader calls in its own order. Call these inside a LoadMonitor.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Returns the +load in these class methods of `cls` or of a category, or null. If there is one, other
// threads' first messages to the class wait until call_load_method() has been through it.
IMP expect_load_method(Class cls, MethodList* class_methods) IMPEL_REQUIRES(classes_lock());

// It is called directly, so a category's does not hide its class's.
void call_load_method(Class cls, IMP load);

}  // namespace impel
