// Zeroing weak references. A weak variable does not hold its object's address but a handle, which is a number
// that a table maps to the object. When the object dies its entry is removed, and so every copy of the handle
// reads nil. The variables are not tracked, because GNUstep Base moves and frees them without telling us.
// 1. An object has at most one entry, in the stripe of its address, and that stripe's lock guards it.
// 2. The entry is removed before the object's memory is freed. So a thread that holds the lock and finds the
//    entry may touch the object.
// 3. No handle is issued twice.
#pragma once

#include "abi/layout.h"

namespace impel {

// Cheap for an object that never had one. May be called again.
void clear_weak_references(id object);

}  // namespace impel
