// Classes by name.
#pragma once

#include <vector>

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Also by an alias. Null if there is none.
Class class_named(const char* name) IMPEL_REQUIRES(classes_lock());

// These are false if the name is taken. An alias's name must last as long as its class.
bool register_class(Class cls) IMPEL_REQUIRES(classes_lock());
bool register_alias(const char* alias, Class cls) IMPEL_REQUIRES(classes_lock());

void unregister_class(Class cls) IMPEL_REQUIRES(classes_lock());

std::vector<Class> registered_classes() IMPEL_REQUIRES(classes_lock());

}  // namespace impel
