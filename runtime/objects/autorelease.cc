// Autorelease pools: one stack of objects for each thread. A pool is a height of that stack.
#include "objects/autorelease.h"

#include <objc/objc-arc.h>
#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "base/fatal.h"
#include "base/thread_data.h"
#include "dispatch/send.h"
#include "objects/counts.h"

using namespace impel;

namespace {

constexpr size_t kUsualCapacity = 512;

// When a caller passes a function's result straight to objc_retainAutoreleasedReturnValue(), the two calls'
// return addresses are at most this many bytes apart.
constexpr uintptr_t kLongestHandover = 9;

using Stack = ThreadData::Autoreleased;

Stack& own_stack() { return thread_data().autoreleased; }

pthread_key_t stack_key;

__attribute__((noinline)) void resize(Stack& stack, size_t capacity) {
  ensure_started();
  if (stack.objects == nullptr) pthread_setspecific(stack_key, &stack);
  stack.objects = static_cast<id*>(std::realloc(static_cast<void*>(stack.objects), capacity * sizeof(id)));
  if (stack.objects == nullptr) fatal("out of memory");
  stack.capacity = capacity;
}

void push(id object, const void* returning_to) {
  Stack& stack = own_stack();
  if (stack.height == stack.capacity) [[unlikely]]
    resize(stack, std::max(stack.capacity * 2, kUsualCapacity));
  stack.objects[stack.height++] = object;
  stack.returned_to = reinterpret_cast<uintptr_t>(returning_to);
}

// Clears the entry, in which a leak checker would otherwise find a reference.
id pop(Stack& stack) { return std::exchange(stack.objects[--stack.height], nullptr); }

// A release may autorelease more.
void drain_to(Stack& stack, size_t height) {
  while (stack.height > height) {
    stack.returned_to = 0;
    objc_release(pop(stack));
  }
}

__attribute__((noinline)) id send_autorelease(id object) {
  struct Restore {
    id outer;
    ~Restore() { own_stack().being_sent = outer; }
  } const restore{std::exchange(own_stack().being_sent, object)};
  return send<id>(object, Known::kAutorelease);
}

id autorelease(id object, const void* returning_to) {
  if (is_uncounted(object)) return object;
  if (!rules::kCountsReferences) return send<id>(object, Known::kAutorelease);
  if (!class_of(object)->has(kPlainAutorelease) && own_stack().being_sent != object)
    return send_autorelease(object);
  push(object, returning_to);
  return object;
}

}  // namespace

void impel::start_autorelease_pools() {
  const auto on_exit = [](void* /*stack*/) {
    Stack& stack = own_stack();
    drain_to(stack, 0);
    std::free(static_cast<void*>(stack.objects));
    stack = {};
  };
  if (pthread_key_create(&stack_key, on_exit) != 0) fatal("out of thread-specific keys");
}

void* objc_autoreleasePoolPush() {
  Stack& stack = own_stack();
  stack.returned_to = 0;
  return reinterpret_cast<void*>(stack.height + 1);  // never null
}

void objc_autoreleasePoolPop(void* pool) {
  if (pool == nullptr) return;
  Stack& stack = own_stack();
  drain_to(stack, reinterpret_cast<size_t>(pool) - 1);
  if (stack.capacity > 16 * kUsualCapacity && stack.height < stack.capacity / 8)
    resize(stack, std::max(std::bit_ceil(2 * stack.height), 16 * kUsualCapacity));
}

id objc_autorelease(id object) { return autorelease(object, nullptr); }

IMPEL_API id _objc_rootAutorelease(id object) {
  if (!is_uncounted(object)) push(object, nullptr);
  return object;
}

id objc_retainAutorelease(id object) { return autorelease(objc_retain(object), nullptr); }

id objc_autoreleaseReturnValue(id object) { return autorelease(object, __builtin_return_address(0)); }

id objc_retainAutoreleaseReturnValue(id object) {
  return autorelease(objc_retain(object), __builtin_return_address(0));
}

// Takes over the pool's reference only if the function that has just returned made it. Other code may be
// relying on any older one.
id objc_retainAutoreleasedReturnValue(id object) {
  Stack& stack = own_stack();
  const auto here = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  if (here - std::exchange(stack.returned_to, 0) > kLongestHandover ||
      stack.objects[stack.height - 1] != object) {
    return objc_retain(object);
  }
  return pop(stack);
}

unsigned long objc_arc_autorelease_count_np() { return own_stack().height; }

unsigned long objc_arc_autorelease_count_for_object_np(id object) {
  const Stack& stack = own_stack();
  return std::count(stack.objects, stack.objects + stack.height, object);
}
