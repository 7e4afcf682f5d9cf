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

// A zeroed class of `bytes` in all, which owns its own memory.
Class allocate_class(size_t bytes);

// Frees all that the class owns; if it came from allocate_class(), that includes the class.
void free_owned(Class cls);

}  // namespace impel
