// Classes that are made, and disposed of, at run time.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// The runtime's own classes are in static storage, where a program can reach them before the runtime has
// started. So they begin with what can be read without a lock. `flags` may be kImmortal.
constexpr objc_class builtin_class(const char* name, Class meta, Class superclass, uint32_t flags = 0) {
  return {.isa = meta, .superclass = superclass, .name = name, .info = flags};
}
constexpr objc_class builtin_metaclass(const char* name) {
  return builtin_class(name, nullptr, nullptr, kMeta | kImmortal);
}

void add_builtin_class(Class cls, size_t instance_size);

// A subclass for one object. It shares its superclass's name and metaclass, and is not registered.
Class allocate_hidden_class(Class superclass);

// Whether it has no subclass, not even a hidden one.
bool is_leaf(Class cls);

// The class must have been made at run time, have no subclasses, and be in use by no thread.
void dispose_class(Class cls);

}  // namespace impel
