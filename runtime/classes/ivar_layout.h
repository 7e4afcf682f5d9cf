// Where a compiled class's ivars go, now that its superclass's size is known.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Once for a class, after its superclass.
void lay_out_ivars(Class cls) IMPEL_REQUIRES(classes_lock());

inline size_t instance_alignment(Class cls) {
  return size_t{1} << (cls->info.load(std::memory_order_relaxed) >> kInstanceAlignmentShift);
}

// Raises the alignment of the class's instances to this power of two.
void require_alignment(Class cls, size_t alignment) IMPEL_REQUIRES(classes_lock());

}  // namespace impel
