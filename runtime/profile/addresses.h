// What lies at an address in a profiled process: a class, a method, or some other function. The runtime knows
// every method's address, so it can name a caller in a program that has no symbols.
#pragma once

#include "base/locks.h"
#include "profile/sends_file.h"

namespace impel {

// Call these only if is_profiled(). The first is for a class that has been set up, and the second for a list
// that is added to one.
void note_class(Class cls) IMPEL_REQUIRES(classes_lock());
void note_methods(Class cls, MethodList& list) IMPEL_REQUIRES(classes_lock());
void forget_class_address(Class cls) IMPEL_REQUIRES(classes_lock());

// These take no lock. The first reads nothing at the address.
bool is_class_address(const void* address);
shared::Source caller_at(const void* return_address);

}  // namespace impel
