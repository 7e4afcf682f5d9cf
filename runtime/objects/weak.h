// Zeroing weak references: a striped table from each object to the variables that point at it.
// 1. A variable is written only under the lock of the object that it points at.
// 2. An object's variables are cleared, under that lock, before its memory is freed. So whoever holds the
// lock
//    and finds the variable unchanged may touch the object.
#pragma once

#include "abi/layout.h"

namespace impel {

// Cheap for an object that never had one. May be called again.
void clear_weak_references(id object);

}  // namespace impel
