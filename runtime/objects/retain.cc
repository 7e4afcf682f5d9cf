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

enum class Counting { kNone, kRuntime, kMessages };

Counting counting_of(id object) {
  if (object == nullptr || tag_of(object) != 0) return Counting::kNone;
  const uint32_t flags = isa_of(object).load(std::memory_order_acquire)->info.load(std::memory_order_relaxed);
  if ((flags & (kRuntimeCounts | kImmortal | kBlock)) == kRuntimeCounts) [[likely]]
    return Counting::kRuntime;
  return (flags & kImmortal) != 0 ? Counting::kNone : Counting::kMessages;
}

void begin_deallocating(id object) {
  widen(Window::kLastRelease);
  clear_weak_references(object);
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

}  // namespace

id objc_retain(id object) {
  const Counting counting = counting_of(object);
  if (counting == Counting::kRuntime) [[likely]]
    increment(object);
  return counting == Counting::kMessages ? send<id>(object, Known::kRetain) : object;
}

void objc_release(id object) {
  const Counting counting = counting_of(object);
  if (counting == Counting::kRuntime) [[likely]] {
    if (decrement(object)) [[unlikely]]
      deallocate(object);
  } else if (counting == Counting::kMessages) {
    send(object, Known::kRelease);
  }
}

id objc_storeStrong(id* location, id object) {
  program_writes(static_cast<void*>(location), __builtin_return_address(0));
  object = objc_retain(object);
  objc_release(std::exchange(*location, object));
  return object;
}

id objc_retain_fast_np(id object) {
  if (!is_uncounted(object)) increment(object);
  return object;
}

void objc_release_fast_np(id object) {
  if (!is_uncounted(object) && decrement(object)) deallocate(object);
}

BOOL objc_release_fast_no_destroy_np(id object) {
  if (is_uncounted(object) || !decrement(object)) return NO;
  begin_deallocating(object);
  return YES;
}

size_t object_getRetainCount_np(id object) {
  if (object == nullptr) return 0;
  if (is_uncounted(object)) return kSaturated + 1;
  const uint64_t count = header_of(object)->count.load(std::memory_order_relaxed);
  return means_deallocating(count) ? 0 : std::min(count, kSaturated) + 1;
}
