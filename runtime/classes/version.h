// Changes to methods are numbered. The public objc_method_cache_version is the number of the last one
// published, and a search ignores every method list with a higher one.
#pragma once

#include <objc/runtime.h>

#include <cstdint>

#include "base/locks.h"

namespace impel {

// Above what the compiler leaves in MethodList::version.
constexpr uint64_t kFirstVersion = 32;

// Pairs with publish_version(): a search sees all the lists, stamps and removals of that change.
inline uint64_t published_version() { return __atomic_load_n(&objc_method_cache_version, __ATOMIC_ACQUIRE); }

inline uint64_t next_version() IMPEL_REQUIRES(classes_lock()) { return published_version() + 1; }

inline void publish_version() IMPEL_REQUIRES(classes_lock()) {
  __atomic_store_n(&objc_method_cache_version, next_version(), __ATOMIC_RELEASE);
}

}  // namespace impel
