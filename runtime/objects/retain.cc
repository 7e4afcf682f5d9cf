// Retain and release. A class that overrides neither is counted here, with no message.
#include <objc/objc-arc.h>

#include <algorithm>
#include <utility>

#include "base/faults.h"
#include "classes/setup.h"
#include "dispatch/send.h"
#include "objects/counts.h"
#include "objects/weak.h"

using namespace impel;

namespace {

// The public functions handle the usual object themselves, with no call and so no stack frame. Its class has
// the `wanted` flags and none of the other `tested` ones, and its header is in front of it.
bool is_usual(id object, uint32_t tested, uint32_t wanted) {
  if (object == nullptr || tag_of(object) != 0) return false;
  const uint32_t flags = isa_of(object).load(std::memory_order_acquire)->info.load(std::memory_order_relaxed);
  return (flags & (tested | kImmortal | kSideHeaders)) == wanted;
}
bool is_usual(id object) { return is_usual(object, 0, 0); }
bool is_usual_and_counted_here(id object) {
  return is_usual(object, kRuntimeCounts | kBlock, kRuntimeCounts);
}

Header& usual_header(id object) { return reinterpret_cast<Header*>(object)[-1]; }

__attribute__((noinline)) BOOL begin_deallocating(id object) {
  widen(Window::kLastRelease);
  clear_weak_references(object);
  return YES;
}

__attribute__((noinline)) void deallocate(id object) {
  begin_deallocating(object);
  set_up(class_of(object));
  if (class_of(object)->has(kHasDealloc)) {
    send(object, Known::kDealloc);
  } else {
    object_dispose(object);
  }
}

// Whether a class's own -retain is sent.
enum class Override { kIgnored, kSent };

// These three take any object. The last two send it no -release.
__attribute__((noinline)) id retain_any(id object, Override override) {
  if (is_uncounted(object)) return object;
  if (override == Override::kSent && !runtime_counts(object)) return send<id>(object, Known::kRetain);
  increment(object);
  return object;
}

__attribute__((noinline)) void release_any(id object) {
  if (!is_uncounted(object) && decrement(object)) deallocate(object);
}

__attribute__((noinline)) BOOL release_any_without_destroying(id object) {
  return !is_uncounted(object) && decrement(object) ? begin_deallocating(object) : NO;
}

}  // namespace

id objc_retain(id object) {
  if (!is_usual_and_counted_here(object)) [[unlikely]]
    return retain_any(object, Override::kSent);
  increment(usual_header(object));
  return object;
}

void objc_release(id object) {
  if (is_usual_and_counted_here(object) && !has_checker()) [[likely]] {
    if (decrement(usual_header(object))) [[unlikely]]
      deallocate(object);
  } else if (!is_uncounted(object)) {
    runtime_counts(object) ? release_any(object) : send(object, Known::kRelease);
  }
}

id objc_storeStrong(id* location, id object) {
  program_writes(static_cast<void*>(location), __builtin_return_address(0));
  object = objc_retain(object);
  objc_release(std::exchange(*location, object));
  return object;
}

id objc_retain_fast_np(id object) {
  if (!is_usual(object)) return retain_any(object, Override::kIgnored);
  increment(usual_header(object));
  return object;
}

void objc_release_fast_np(id object) {
  if (!is_usual(object) || has_checker()) return release_any(object);
  if (decrement(usual_header(object))) deallocate(object);
}

BOOL objc_release_fast_no_destroy_np(id object) {
  if (!is_usual(object) || has_checker()) return release_any_without_destroying(object);
  return decrement(usual_header(object)) ? begin_deallocating(object) : NO;
}

size_t object_getRetainCount_np(id object) {
  if (object == nullptr) return 0;
  if (is_uncounted(object)) return kSaturated + 1;
  const uint64_t count = header_of(object)->count.load(std::memory_order_relaxed);
  return means_deallocating(count) ? 0 : std::min(count, kSaturated) + 1;
}
