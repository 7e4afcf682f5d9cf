// From a pointer to its class.
#pragma once

#include <array>

#include "abi/layout.h"
#include "abi/rules.h"

// Indexed by a pointer's low three bits. Entries are written once, by objc_registerSmallObjectClass_np.
extern "C" std::array<std::atomic<Class>, OBJC_SMALL_OBJECT_MASK + 1> impel_small_object_classes;

namespace impel {

inline uintptr_t tag_of(id object) {
  return rules::kHasSmallObjects ? reinterpret_cast<uintptr_t>(object) & OBJC_SMALL_OBJECT_MASK : 0;
}

// object_setClass() may run beside a send.
inline std::atomic<Class>& isa_of(id object) { return *reinterpret_cast<std::atomic<Class>*>(object); }

// The class that answers the object's messages, even a hidden one. Nil for a tag that has no class.
inline Class class_of(id object) {
  const uintptr_t tag = tag_of(object);
  return (tag == 0 ? isa_of(object) : impel_small_object_classes[tag]).load(std::memory_order_acquire);
}

}  // namespace impel
