// +initialize: once a class, superclass first, before its first message.
#pragma once

#include "abi/layout.h"

namespace impel {

void initialize_slowly(Class cls);

// Takes either class of a pair, and sets it up too. Waits if another thread is initialising it. On return the
// class has kInitialized, unless this thread is inside its +initialize or a superclass's, or ThreadSanitizer
// is checking the program.
inline void initialize(Class cls) {
  if (!cls->has(kInitialized)) [[unlikely]]
    initialize_slowly(cls);
}

}  // namespace impel
