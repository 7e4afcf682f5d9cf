// Searching one class's own methods, at a cost that does not grow with their number.
// Readers: inside an epoch read section. A reader that meets too many unindexed methods brings the index up
// to date itself, under the class's index lock; adding methods never touches it.
// 1. The index holds the newest method of each name from all lists up to its version.
// 2. An index that is outgrown is retired.
#pragma once

#include "abi/layout.h"

namespace impel {

// Considers every list up to `version`, and perhaps later ones that have been published.
Method find_own_method(Class cls, const objc_selector& selector, uint64_t version);

// For a class that no reader can reach.
void free_method_index(Class cls);

}  // namespace impel
