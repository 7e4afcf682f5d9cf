// Zeroing weak references. A variable holds a handle: the place of a slot that points at the object, and that
// slot's generation. Variables are not tracked, because GNUstep Base moves and frees them without a word.
// 1. An object has at most one slot, in the stripe of its address, and that stripe's lock guards it.
// 2. The slot moves on to its next generation before the object's memory is freed. So whoever holds the lock
//    and finds a handle's generation there may touch the object.
// 3. No handle is issued twice.
#pragma once

#include "abi/layout.h"

namespace impel {

// Cheap for an object that never had one. May be called again.
void clear_weak_references(id object);

}  // namespace impel
