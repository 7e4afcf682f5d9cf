// +load: classes first, each after its superclasses; then categories, in link order. Each is called directly,
// so a category's does not hide its class's.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// For a class as it loads (`category` is null), or a category as it is attached.
void note_load_method(Class cls, const objc_category* category) IMPEL_REQUIRES(classes_lock());

// Calls those that are due. One whose superclass is in an image that has not loaded waits for it.
void call_load_methods();

}  // namespace impel
