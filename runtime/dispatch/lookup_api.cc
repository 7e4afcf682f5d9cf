// The public lookups, which return a method, an implementation or a slot for the caller to use.
// While no Foundation has set objc_proxy_lookup, they run resolvers and +initialize as Apple's do. A
// Foundation that has set it expects libobjc2's behaviour, and asks the resolvers itself.
// Four of them begin in the assembly, which answers a cache hit and otherwise jumps to its impel_ function
// here.
#include <objc/hooks.h>
#include <objc/message.h>

#include "abi/object.h"
#include "abi/rules.h"
#include "base/shared_counts.h"
#include "cache/cache.h"
#include "classes/initialize.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "classes/version.h"
#include "dispatch/forwarding.h"
#include "dispatch/hook.h"
#include "dispatch/lookup.h"
#include "profile/events.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

static_assert(offsetof(objc_method, imp) == offsetof(objc_slot2, method));
static_assert(offsetof(objc_method, selector) == IMPEL_METHOD_IMP + 8, "dispatch/invoke.S assumes this");

IMPEL_DISPATCH_CODE IMP implementation_for(id receiver, SEL selector, Class cls) {
  if (IMP imp = probe_cache(cls, *selector).imp) [[likely]]
    return imp;
  return look_up_for_receiver(receiver, selector, cls);
}

Answer answer_for(id& receiver, SEL selector, uintptr_t caller) {
  if (receiver == nullptr || selector == nullptr) return {zero_result_for(selector)};
  Class cls = class_for_send(receiver, selector);
  return with_hook(cls, selector, caller, [&] { return look_up_or_forward(receiver, selector, cls); });
}

objc_slot* as_old_style_slot(const Answer& answer, SEL selector) {
  if (answer.method != nullptr) selector = answer.method->selector;
  objc_slot& slot = thread_data().old_style_slot;
  slot = {.types = sel_getType_np(selector), .method = answer.imp, .selector = selector};
  return &slot;
}

objc_slot2* as_slot(const Answer& answer) {
  if (answer.method != nullptr) return reinterpret_cast<objc_slot2*>(answer.method);
  objc_slot2& slot = thread_data().forwarding_slot;
  slot.method = answer.imp;
  return &slot;
}

// The caller passes the receiver itself, so a forwarding target is reached through the implementation.
Answer answer_for_super(const objc_super* super, SEL selector, uintptr_t caller) {
  if (super == nullptr || super->receiver == nullptr || super->super_class == nullptr || selector == nullptr)
    return {zero_result_for(selector)};
  return with_hook(super->super_class, selector, caller, [&] {
    const Answer answer = look_up(super->super_class, selector);
    if (answer.imp != nullptr) return answer;
    return Answer{look_up_for_receiver(super->receiver, selector, super->super_class)};
  });
}

Method find_or_resolve(Class cls, SEL selector, Method (*find)(Class, SEL)) {
  if (Method method = find(cls, selector)) return method;
  Method resolved = run_resolver(cls, selector) ? find(cls, selector) : nullptr;
  if (resolved != nullptr) count_event(shared::Source::kResolved, cls, selector);
  return resolved;
}

bool responding_runs_resolver() { return rules::kRespondingResolves && objc_proxy_lookup == nullptr; }

}  // namespace

extern "C" IMPEL_DISPATCH_CODE IMP impel_msg_lookup(id receiver, SEL selector) {
  if (receiver == nullptr || selector == nullptr) return zero_result_for(selector);
  Class cls = class_of(receiver);
  return implementation_for(receiver, selector, cls != nullptr ? cls : class_for_send(receiver, selector));
}

extern "C" IMPEL_DISPATCH_CODE IMP impel_msg_lookup_super(objc_super* super, SEL selector) {
  if (super == nullptr || super->receiver == nullptr || super->super_class == nullptr || selector == nullptr)
    return zero_result_for(selector);
  return implementation_for(super->receiver, selector, super->super_class);
}

// Either of those two under the hook, for a send that the assembly has not counted.
extern "C" IMPEL_DISPATCH_CODE IMP impel_hooked_lookup(id receiver, SEL selector, Class cls) {
  return with_hook(cls, selector, IMPEL_CALLER, [=] { return implementation_for(receiver, selector, cls); });
}

IMP objc_msg_lookup2(id* receiver, SEL selector) { return answer_for(*receiver, selector, IMPEL_CALLER).imp; }

Method class_getInstanceMethod(Class cls, SEL name) {
  if (cls == nullptr || name == nullptr) return nullptr;
  return objc_proxy_lookup != nullptr ? find_method(cls, name) : find_or_resolve(cls, name, find_method);
}

Method class_getClassMethod(Class cls, SEL name) {
  return cls != nullptr ? class_getInstanceMethod(cls->has(kMeta) ? cls : cls->isa, name) : nullptr;
}

extern "C" BOOL impel_responds_to_selector(Class cls, SEL name) {
  if (cls == nullptr || name == nullptr) return NO;
  if (rules::kQuestionsInitialize) initialize(cls);
  return (responding_runs_resolver() ? find_or_resolve(cls, name, find_and_cache)
                                     : find_and_cache(cls, name)) != nullptr;
}

// The assembly has found the method's absence in the cache, and the class has a resolver.
extern "C" IMPEL_DISPATCH_CODE BOOL impel_responds_by_resolver(Class cls, SEL name) {
  return responding_runs_resolver() && run_resolver(cls, name) && find_and_cache(cls, name) != nullptr;
}

extern "C" IMP impel_method_implementation(Class cls, SEL name) {
  if (cls == nullptr || name == nullptr) return nullptr;
  if (rules::kQuestionsInitialize || objc_proxy_lookup == nullptr) initialize(cls);
  if (Method method = find_or_resolve(cls, name, find_and_cache)) return implementation_of(method);
  return rules::kHasForwardingTargets ? _objc_msgForward : forwarder(nullptr, name);
}

IMP class_getMethodImplementation_stret(Class cls, SEL name) {
  IMP imp = class_getMethodImplementation(cls, name);
  return imp == _objc_msgForward ? reinterpret_cast<IMP>(_objc_msgForward_stret) : imp;
}

objc_slot* objc_slot_lookup_super(objc_super* super, SEL selector) {
  return as_old_style_slot(answer_for_super(super, selector, IMPEL_CALLER), selector);
}

objc_slot2* objc_slot_lookup_super2(objc_super* super, SEL selector) {
  return as_slot(answer_for_super(super, selector, IMPEL_CALLER));
}

objc_slot* objc_msg_lookup_sender(id* receiver, SEL selector, id /*sender*/) {
  return as_old_style_slot(answer_for(*receiver, selector, IMPEL_CALLER), selector);
}

objc_slot2* objc_slot_lookup_version(id* receiver, SEL selector, uint64_t* version) {
  const uint64_t before = published_version();
  id original = *receiver;
  const Answer answer = answer_for(*receiver, selector, IMPEL_CALLER);
  if (version != nullptr) *version = answer.method != nullptr && *receiver == original ? before : 0;
  return as_slot(answer);
}

objc_slot2* objc_get_slot2(Class cls, SEL selector, uint64_t* version) {
  if (version != nullptr) *version = published_version();
  if (cls == nullptr || selector == nullptr) return nullptr;
  return reinterpret_cast<objc_slot2*>(find_method(cls, selector));
}

objc_slot* objc_get_slot(Class cls, SEL selector) {
  if (cls == nullptr || selector == nullptr) return nullptr;
  set_up(cls);
  const ReadSection section;
  const Found found = search(cls, *selector, section);
  if (found.method == nullptr) return nullptr;
  objc_slot* slot = as_old_style_slot({implementation_of(found.method), found.method}, selector);
  slot->owner = found.owner;
  return slot;
}

void objc_send_initialize(id object) {
  if (object == nullptr) return;
  Class cls = class_of(object);
  if (cls != nullptr) initialize(cls->has(kMeta) ? reinterpret_cast<Class>(object) : cls);
}
