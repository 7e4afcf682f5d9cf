// Lookups that return an implementation or a slot, for callers that make the call themselves.
#include <objc/message.h>

#include "abi/object.h"
#include "cache/cache.h"
#include "classes/initialize.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "classes/version.h"
#include "dispatch/forwarding.h"
#include "dispatch/lookup.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

static_assert(offsetof(objc_method, imp) == offsetof(objc_slot2, method));

thread_local objc_slot old_style_slot;
thread_local objc_slot2 forwarding_slot;

IMP implementation_for(id receiver, SEL selector, Class cls) {
  if (IMP imp = impel_probe(cls, selector).imp) [[likely]]
    return imp;
  return look_up_for_receiver(receiver, selector, cls);
}

Answer answer_for(id& receiver, SEL selector) {
  if (receiver == nullptr) return {impel_return_zero};
  return look_up_or_forward(receiver, selector, class_for_send(receiver, selector));
}

objc_slot* as_old_style_slot(const Answer& answer, SEL selector) {
  if (answer.method != nullptr) selector = answer.method->selector;
  old_style_slot = {.types = selector_types(selector), .method = answer.imp, .selector = selector};
  return &old_style_slot;
}

}  // namespace

IMP objc_msg_lookup(id receiver, SEL selector) {
  if (receiver == nullptr) return impel_return_zero;
  Class cls = class_of(receiver);
  return implementation_for(receiver, selector, cls != nullptr ? cls : class_for_send(receiver, selector));
}

IMP objc_msg_lookup_super(objc_super* super, SEL selector) {
  if (super->receiver == nullptr) return impel_return_zero;
  return implementation_for(super->receiver, selector, super->super_class);
}

IMP objc_msg_lookup2(id* receiver, SEL selector) { return answer_for(*receiver, selector).imp; }

IMP class_getMethodImplementation(Class cls, SEL name) {
  if (cls == nullptr || name == nullptr) return nullptr;
  Method method = find_method(cls, name);
  if (method == nullptr && run_resolver(cls, name)) method = find_method(cls, name);
  return method != nullptr ? implementation_of(method) : impel_forward;
}

IMP class_getMethodImplementation_stret(Class cls, SEL name) {
  return class_getMethodImplementation(cls, name);
}

objc_slot* objc_msg_lookup_sender(id* receiver, SEL selector, id /*sender*/) {
  return as_old_style_slot(answer_for(*receiver, selector), selector);
}

objc_slot2* objc_slot_lookup_version(id* receiver, SEL selector, uint64_t* version) {
  const uint64_t before = published_version();
  id original = *receiver;
  const Answer answer = answer_for(*receiver, selector);
  if (version != nullptr) *version = answer.method != nullptr && *receiver == original ? before : 0;
  if (answer.method != nullptr) return reinterpret_cast<objc_slot2*>(answer.method);
  forwarding_slot.method = answer.imp;
  return &forwarding_slot;
}

objc_slot2* objc_get_slot2(Class cls, SEL selector, uint64_t* version) {
  if (version != nullptr) *version = published_version();
  return reinterpret_cast<objc_slot2*>(class_getInstanceMethod(cls, selector));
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
