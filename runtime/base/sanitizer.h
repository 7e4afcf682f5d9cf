// What AddressSanitizer must be told, or asked. Without it, these do nothing.
#pragma once

#include <objc/objc-types.h>  // gives GCC a __has_feature

#include <cstddef>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#endif

namespace impel {

#if __has_feature(address_sanitizer)
// The leak checker does not look in mapped memory of its own accord.
inline void holds_heap_pointers(const void* start, size_t bytes) {
  __lsan_register_root_region(start, bytes);
}
inline bool is_poisoned(const void* address) { return __asan_address_is_poisoned(address) != 0; }
#else
inline void holds_heap_pointers(const void*, size_t) {}
inline bool is_poisoned(const void*) { return false; }
#endif

}  // namespace impel
