// The allocator for what sends read: cache tables, classes and method lists. It packs them densely, with no
// headers, where malloc would scatter them among the program's data.
#pragma once

#include <cstddef>

namespace impel {

constexpr size_t kPoolAlignment = 16;

void start_pool();

// Zeroed and aligned to kPoolAlignment; never null. `owner` is any address, and spreads callers over locks.
[[nodiscard]] void* pool_allocate(size_t bytes, const void* owner);

// Takes the same size and owner.
void pool_free(void* block, size_t bytes, const void* owner);

}  // namespace impel
