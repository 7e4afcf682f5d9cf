#include "dispatch/forwarding.h"

#include <objc/hooks.h>

#include "abi/object.h"
#include "abi/rules.h"
#include "base/fatal.h"
#include "classes/hierarchy.h"
#include "classes/initialize.h"
#include "classes/questions.h"
#include "classes/search.h"
#include "dispatch/lookup.h"
#include "selectors/images.h"
#include "selectors/selectors.h"

id (*objc_proxy_lookup)(id receiver, SEL selector);
IMP (*__objc_msg_forward2)(id receiver, SEL selector);
objc_slot* (*__objc_msg_forward3)(id receiver, SEL selector);

namespace impel {
namespace {

// Indexed by whether the receiver comes after a result's address.
constinit std::array<std::atomic<IMP>, 2> forward_handlers{};

// Calls a method that takes a selector, giving it the record that its own @selector() would, so that it can
// compare the two with ==.
template <typename Result>
Result ask(Method method, id receiver, SEL about) {
  IMP imp = implementation_of(method);
  SEL written = selector_as_written_in(reinterpret_cast<const void*>(imp), about);
  return reinterpret_cast<Result (*)(id, SEL, SEL)>(imp)(receiver, method->selector, written);
}

[[noreturn]] void does_not_recognize(id receiver, SEL selector) {
  Class cls = class_of(receiver);
  if (Method method = find_method(cls, known(Known::kDoesNotRecognizeSelector))) {
    ask<void>(method, receiver, selector);
  }
  fatal("%c[%s %s]: unrecognized selector sent to %p", cls->has(kMeta) ? '+' : '-', cls->name,
        selector_name(selector), static_cast<void*>(receiver));
}

// On x86-64 a method that returns a structure in memory has its receiver and selector one place later.
[[noreturn]] void unrecognized(void* first, void* second, void* third) {
  if (is_selector(second)) does_not_recognize(static_cast<id>(first), static_cast<SEL>(second));
  does_not_recognize(static_cast<id>(second), static_cast<SEL>(third));
}

bool send_resolver(Class cls, SEL selector) {
  const Known name = cls->has(kMeta) ? Known::kResolveClassMethod : Known::kResolveInstanceMethod;
  cls = instance_side(cls);
  while (cls->has(kHidden)) cls = cls->parent();
  Method resolver = find_and_cache(cls->isa, known(name));
  if (resolver == nullptr) return false;
  initialize(cls);
  return ask<BOOL>(resolver, cls->as_object(), selector) != NO || !rules::kBelievesResolver;
}

}  // namespace

bool run_resolver(Class cls, SEL selector) {
  if (cls->has(kNoResolver)) return false;
  const auto resolve = [=] { return send_resolver(cls, selector); };
  return rules::kStopsResolverRecursion ? ask_unless_open({cls, selector->key}, resolve) : resolve();
}

id forwarding_target(id receiver, SEL selector) {
  id target = nullptr;
  if (objc_proxy_lookup != nullptr) {
    target = objc_proxy_lookup(receiver, selector);
  } else if (forward_handler(false) != nullptr || !rules::kHasForwardingTargets) {
    return nullptr;
  } else if (Method method = find_and_cache(class_of(receiver), known(Known::kForwardingTargetForSelector))) {
    target = ask<id>(method, receiver, selector);
  }
  return target != receiver ? target : nullptr;
}

IMP forward_handler(bool after_result_address) {
  return forward_handlers[after_result_address].load(std::memory_order_acquire);
}

IMP forwarder(id receiver, SEL selector) {
  // Which of the two handlers applies is known only once the call has been made.
  if (forward_handler(false) != nullptr) return _objc_msgForward;
  if (__objc_msg_forward2 != nullptr) {
    if (IMP imp = __objc_msg_forward2(receiver, selector)) return imp;
  }
  if (__objc_msg_forward3 != nullptr) {
    const objc_slot* slot = __objc_msg_forward3(receiver, selector);
    if (slot != nullptr && slot->method != nullptr) return slot->method;
  }
  return last_forwarder(selector);
}

#ifndef IMPEL_GCC_ABI
IMP last_forwarder(SEL /*selector*/) { return reinterpret_cast<IMP>(unrecognized); }
#endif

}  // namespace impel

using namespace impel;

void objc_setForwardHandler(void* handler, void* structure_handler) {
  if (structure_handler == nullptr) structure_handler = reinterpret_cast<void*>(unrecognized);
  forward_handlers[1].store(handler != nullptr ? reinterpret_cast<IMP>(structure_handler) : nullptr);
  forward_handlers[0].store(reinterpret_cast<IMP>(handler));
}
