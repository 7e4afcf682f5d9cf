#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Uses the category's lists in place. Its methods, properties and protocols appear all at once. The class
// need not be set up.
void attach_category(Class cls, const objc_category& category) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
