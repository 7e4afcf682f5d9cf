// A class is made ready in two steps. Linking, at load, fills in the few words that a first send needs.
// Setting up, on first use, gives it its size, its traits and its place in the tree.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Needs only the class's isa and superclass, and its superclasses' likewise.
void link_pair(Class cls) IMPEL_REQUIRES(classes_lock());

// Takes either class of a pair, and sets up both, superclasses first.
void set_up_locked(Class cls) IMPEL_REQUIRES(classes_lock());

inline void set_up(Class cls) {
  if (cls->has(kSetUp)) [[likely]]
    return;
  Guard guard{classes_lock()};
  set_up_locked(cls);
}

// Moves a compiled class's ivars behind its superclass's. Call it once for a class, after its superclass.
void lay_out_ivars(Class cls) IMPEL_REQUIRES(classes_lock());

inline size_t instance_alignment(Class cls) {
  return size_t{1} << (cls->info.load(std::memory_order_relaxed) >> kInstanceAlignmentShift);
}

// Raises the alignment of the class's instances to this power of two.
void require_alignment(Class cls, size_t alignment) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
