// A cache can also remember that a class has no method for a selector. The entry is an absence: a method
// record with no implementation, whose key is marked so that a send's probe passes it by. Changes remove it
// like any other entry of its name. All classes share one absence for each name, and it is never freed.
#pragma once

#include "abi/layout.h"
#include "rcu/epoch.h"

namespace impel {

// Null if it does not exist yet and another thread is adding a selector, since a miss never waits for that.
Method absence_of(const objc_selector& selector, const ReadSection& section);

}  // namespace impel
