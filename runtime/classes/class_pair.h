// Classes that are made, and disposed of, at run time.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Registers one of the runtime's own classes, in zeroed static storage. `flags` may be kBlock or kImmortal.
void add_builtin_class(Class cls, Class meta, Class superclass, const char* name, size_t instance_size,
                       uint32_t flags);

// A subclass for one object. It shares its superclass's name and metaclass, and is not registered.
Class allocate_hidden_class(Class superclass);

// Whether it has no subclass, not even a hidden one.
bool is_leaf(Class cls);

// The class must have been made at run time, have no subclasses, and be in use by no thread.
void dispose_class(Class cls);

}  // namespace impel
