// Zeroing weak references. A weak variable does not hold its object's address but a handle, which is a number
// that a table maps to the object. When the object dies its entry is removed, and so every copy of the handle
// reads nil. The variables are not tracked, because GNUstep Base moves and frees them without telling us.
// 1. An object has at most one entry, in the stripe of its address, and that stripe's lock guards it.
// 2. The entry is removed before the object's memory is freed. So a thread that holds the lock and finds the
//    entry may touch the object.
// 3. No handle is issued twice.
// 4. Threads that load the same object copy its entry into caches of their own, each with its own lock, so
//    that they do not contend for the stripe's. Copies are made and removed under both locks, and go when the
//    entry does. So 2 holds for a cache as well.
// tests/model/weak.pml checks 2 and 4.
#pragma once

#include "abi/layout.h"

namespace impel {

// Cheap for an object that never had one. May be called again.
void clear_weak_references(id object);

}  // namespace impel
