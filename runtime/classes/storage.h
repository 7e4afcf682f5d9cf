// Memory that lives as long as a class: what is added to it at run time, and an allocated class itself.
#pragma once

#include <cstddef>

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// Zeroed, and aligned for a pointer.
void* own(Class cls, size_t bytes) IMPEL_REQUIRES(classes_lock());
const char* own_text(Class cls, const char* text) IMPEL_REQUIRES(classes_lock());

// An empty list with room for `capacity` items.
template <typename List>
List* own_list(Class cls, size_t capacity) IMPEL_REQUIRES(classes_lock()) {
  using Item = typename decltype(std::declval<List>().items())::element_type;
  return static_cast<List*>(own(cls, sizeof(List) + capacity * sizeof(Item)));
}

// A class of `bytes` in all, zeroed but for kAllocated.
Class allocate_class(size_t bytes);

// Frees such a class, and all that it and its metaclass own.
void free_with_owned(Class cls);

}  // namespace impel
