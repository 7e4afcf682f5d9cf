// Classes by name. Readers take no lock.
#pragma once

#include <vector>

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Finds a class by its name or by an alias. Null if there is none.
Class class_named(const char* name);

// These return false if the name is taken. An alias's name must last as long as its class.
bool register_class(Class cls) IMPEL_REQUIRES(classes_lock());
bool register_alias(const char* alias, Class cls) IMPEL_REQUIRES(classes_lock());

// Removes the class's aliases too.
void unregister_class(Class cls) IMPEL_REQUIRES(classes_lock());

// Unless the caller holds the writers' lock or is in a read section, another thread may dispose of these.
std::vector<Class> registered_classes();

}  // namespace impel
