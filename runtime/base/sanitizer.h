// What the runtime tells a sanitizer or Valgrind that is checking the program. The ordinary library is not
// instrumented, so a checker sees neither its locks and atomics nor how it divides its memory. It looks for a
// checker when it is loaded; without one, each call here costs a load and a branch.
// A library that is itself built with a sanitizer says next to nothing, so that its real code is checked.
#pragma once

#include <objc/objc-types.h>  // gives GCC a __has_feature

#include <cstddef>
#include <cstdint>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

namespace impel {

enum class Checker : uint8_t { kNone, kAddressSanitizer, kThreadSanitizer, kMemcheck };

// Set by find_checker(), before the rest of the runtime starts, and never changed.
extern __attribute__((visibility("hidden"))) Checker active_checker;
void find_checker();

inline bool has_checker() { return __builtin_expect(active_checker != Checker::kNone, 0); }

// Whether a sanitizer or any tool of Valgrind's follows the blocks that malloc gives.
bool is_heap_checked();

// The bodies of the inline functions below, which call these only if there is a checker.
namespace checker {
__attribute__((cold)) void happens_before(const void* address) noexcept;
__attribute__((cold)) void happens_after(const void* address) noexcept;
__attribute__((cold)) void count_will_drop(const void* count) noexcept;
__attribute__((cold)) void program_writes(void* word, void* caller) noexcept;
__attribute__((cold)) void object_allocated(void* object, size_t bytes, const void* block_end) noexcept;
__attribute__((cold)) void object_will_be_freed(void* object) noexcept;
__attribute__((cold)) bool is_poisoned(const void* word) noexcept;
// While this thread holds a lock, ThreadSanitizer is to ignore the runtime's calls of malloc, memcpy and the
// like. Describing the locks to it instead would order unrelated threads, and hide the program's own races.
__attribute__((cold)) void ignore_accesses(bool ignore) noexcept;
}  // namespace checker

// What a thread did before it called happens_before() is ordered before what another does after it calls
// happens_after() with the same address. Call the first before the store that publishes, and the second after
// the load that sees it. The address must be one of real memory, so not a small object.
inline void happens_before(const void* address) {
  if (has_checker()) checker::happens_before(address);
}
inline void happens_after(const void* address) {
  if (has_checker()) checker::happens_after(address);
}

// While this lives, ThreadSanitizer ignores this thread's calls of memset, memcpy and the like. It is for
// memory whose uses are ordered by atomics that it cannot see.
class [[nodiscard]] IgnoredAccesses {
 public:
  IgnoredAccesses() {
    if (has_checker()) checker::ignore_accesses(true);
  }
  ~IgnoredAccesses() {
    if (has_checker()) checker::ignore_accesses(false);
  }
  IgnoredAccesses(const IgnoredAccesses&) = delete;
  IgnoredAccesses& operator=(const IgnoredAccesses&) = delete;
};

// Before a reference count is decremented. Whoever drops the last reference then calls happens_after(count).
inline void count_will_drop(const void* count) {
  if (has_checker()) checker::count_will_drop(count);
}

// For a plain store that the runtime makes on the program's behalf, which is checked as the program's own.
inline void program_writes(void* word, void* caller) {
  if (has_checker()) checker::program_writes(word, caller);
}

// An object lies inside a block from malloc, which ends at `block_end`. A pointer to the object then counts
// as a pointer to the block, and the padding behind the object is out of bounds.
inline void object_allocated(void* object, size_t bytes, const void* block_end) {
  if (has_checker()) checker::object_allocated(object, bytes, block_end);
}
inline void object_will_be_freed(void* object) {
  if (has_checker()) checker::object_will_be_freed(object);
}

// Whether a checker would report the runtime for reading this word and acting on its value.
inline bool is_poisoned(const void* word) {
#if __has_feature(address_sanitizer)
  return __asan_address_is_poisoned(word) != 0;
#else
  return has_checker() && checker::is_poisoned(word);
#endif
}

// LeakSanitizer looks for pointers in mapped memory only where it is told to.
void holds_heap_pointers(const void* start, size_t bytes);
void stops_holding_heap_pointers(const void* start, size_t bytes);

// Before an exception leaves frames, whose variables AddressSanitizer must stop guarding.
void frames_will_be_abandoned();

}  // namespace impel
