// The allocator for all that a send may have to allocate or free: cache tables, method indexes, classes and
// the records of reclamation. It takes no lock and does not call malloc, so it works in a signal handler, and
// wherever another thread is stopped. It also packs densely, where malloc would scatter tables among the
// program's data.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace impel {

constexpr size_t kPoolAlignment = 16;

// Zeroed and aligned to kPoolAlignment; never null. `owner` is any address, and spreads callers over free
// lists.
[[nodiscard]] void* pool_allocate(size_t bytes, const void* owner);

// Takes the same size and owner.
void pool_free(void* block, size_t bytes, const void* owner);

template <typename T, typename... Arguments>
[[nodiscard]] T* pool_new(const void* owner, Arguments&&... arguments) {
  static_assert(alignof(T) <= kPoolAlignment);
  return new (pool_allocate(sizeof(T), owner)) T{std::forward<Arguments>(arguments)...};
}

// For the standard containers.
template <typename T>
struct PoolAllocator {
  using value_type = T;
  static constexpr size_t kItemBytes = sizeof(T[1]);

  PoolAllocator() = default;
  template <typename Other>
  constexpr PoolAllocator(const PoolAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(pool_allocate(count * kItemBytes, nullptr)); }
  void deallocate(T* items, size_t count) {
    pool_free(static_cast<void*>(items), count * kItemBytes, nullptr);
  }
  bool operator==(const PoolAllocator&) const = default;
};

template <typename T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

}  // namespace impel
