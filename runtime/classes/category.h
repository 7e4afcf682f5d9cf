#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Uses the category's lists in place. Senders see its methods all at once; whoever lists properties or
// protocols holds the lock, and so sees those at once too. The class need not be set up.
void attach_category(Class cls, const objc_category& category) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
