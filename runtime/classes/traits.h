// Traits are class flags that say which messages the runtime may skip, because no override would see them.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// From the class's own methods and its superclass's traits.
void derive_traits(Class cls) IMPEL_REQUIRES(classes_lock());

// For the class, its metaclass and all that inherit from them.
void rederive_traits(Class cls) IMPEL_REQUIRES(classes_lock());

// A swizzled -retain, say, must be sent from now on, as an overridden one is.
void note_swizzled(Method method) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
