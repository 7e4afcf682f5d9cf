// The C++ side of the assembly's slow path, which saves every argument register, calls one of these with the
// address of the saved integer ones, restores them, and jumps to the result.
#include "abi/object.h"
#include "dispatch/hook.h"
#include "dispatch/lookup.h"
#include "selectors/images.h"

using namespace impel;

namespace {

struct Message {
  id receiver;
  SEL selector;
};

// On x86-64 the address for a returned structure comes first.
Message* after_result_address(Message* first) {
  return reinterpret_cast<Message*>(reinterpret_cast<void**>(first) + 1);
}

}  // namespace

constinit std::array<std::atomic<Class>, OBJC_SMALL_OBJECT_MASK + 1> impel_small_object_classes{};

extern "C" {

int impel_vector_width = IMPEL_VECTORS_SSE;

IMP impel_miss(Message* message, Class cls) {
  if (cls == nullptr) cls = class_for_send(message->receiver, message->selector);
  return look_up_or_forward(message->receiver, message->selector, cls).imp;
}

IMP impel_miss_stret(Message* first, Class cls) { return impel_miss(after_result_address(first), cls); }

// Under the hook, for a send that the assembly has not counted.
IMP impel_hooked_send(Message* message, Class cls, uintptr_t caller) {
  return with_hook(cls, message->selector, caller, [=] { return impel_miss(message, cls); });
}

IMP impel_hooked_send_stret(Message* first, Class cls, uintptr_t caller) {
  return impel_hooked_send(after_result_address(first), cls, caller);
}

// Behind impel_forward, whose caller has already had the lookup and the resolver done.
IMP impel_forward_message(Message* message) {
  const bool returns_in_memory = !is_selector(message->selector);
  if (returns_in_memory) message = after_result_address(message);
  return forward_message(message->receiver, message->selector, returns_in_memory);
}

}  // extern "C"

void impel::start_dispatch() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx")) return;
  // Every processor with AVX-512 can say which parts of its registers are in use.
  impel_vector_width = __builtin_cpu_supports("avx512f") ? IMPEL_VECTORS_ASK : IMPEL_VECTORS_AVX;
#endif
}
