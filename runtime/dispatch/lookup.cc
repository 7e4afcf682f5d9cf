#include "dispatch/lookup.h"

#include <impel/trace.h>
#include <objc/hooks.h>

#include "abi/object.h"
#include "base/fatal.h"
#include "base/faults.h"
#include "cache/cache.h"
#include "classes/change.h"
#include "classes/initialize.h"
#include "classes/search.h"
#include "dispatch/forwarding.h"
#include "rcu/reclaim.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

constinit std::atomic<impel_send_observer> send_observer{nullptr};
void* send_observer_context;
constinit std::atomic<impel_forwarding_observer> forwarding_observer{nullptr};

void report_forwarding(Class cls, SEL selector) {
  if (const auto observer = forwarding_observer.load(std::memory_order_acquire)) observer(cls, selector);
}

}  // namespace

Answer look_up(Class cls, SEL selector) {
  // The first probe may have been aborted, and that is not a miss.
  if (const Cached cached = impel_probe(cls, selector); cached.imp != nullptr) {
    return {cached.imp, cached.method};
  }
  initialize(cls);
  const impel_send_observer observer = send_observer.load(std::memory_order_acquire);
  // Other threads must keep missing, and so waiting, until +initialize has ended.
  const bool may_cache = cls->has(kInitialized) && observer == nullptr;
  Found found;
  Answer answer;
  {
    const ReadSection section;
    found = search(cls, *selector, section);
    if (found.method != nullptr) answer = {implementation_of(found.method), found.method};
    widen(Window::kFill);
    record_miss(cls, *selector, may_cache ? found.method : nullptr, found.version);
  }
  reclaim_if_due();
  if (observer != nullptr && found.method != nullptr)
    observer(cls, selector, found.owner, send_observer_context);
  return answer;
}

Answer look_up_or_forward(id& receiver, SEL selector, Class cls) {
  for (;;) {
    Answer answer = look_up(cls, selector);
    if (answer.imp != nullptr) return answer;

    id target = nullptr;
    if (objc_proxy_lookup != nullptr) {
      target = objc_proxy_lookup(receiver, selector);
      if (target == receiver) answer = look_up(cls, selector);
    } else {
      if (run_resolver(cls, selector)) answer = look_up(cls, selector);
      if (answer.imp == nullptr) target = forwarding_target(receiver, selector);
    }
    if (answer.imp != nullptr) return answer;
    report_forwarding(cls, selector);
    if (target == nullptr || target == receiver) return {forwarder(receiver, selector)};
    receiver = target;
    cls = class_for_send(receiver, selector);
  }
}

IMP look_up_for_receiver(id receiver, SEL selector, Class cls) {
  if (IMP imp = look_up(cls, selector).imp) return imp;
  bool resolved = false;
  if (objc_proxy_lookup == nullptr) {
    resolved = run_resolver(cls, selector);
  } else if (id target = objc_proxy_lookup(receiver, selector); target == nullptr) {
    report_forwarding(cls, selector);
    return forwarder(receiver, selector);
  } else {
    resolved = target == receiver;
  }
  IMP imp = resolved ? look_up(cls, selector).imp : nullptr;
  return imp != nullptr ? imp : impel_forward;
}

Class class_for_send(id receiver, SEL selector) {
  Class cls = class_of(receiver);
  if (cls == nullptr) {
    fatal("%s was sent to %p, which has no class", selector_name(selector), static_cast<void*>(receiver));
  }
  return cls;
}

}  // namespace impel

void impel_set_send_observer(impel_send_observer observer, void* context) {
  impel::Guard guard{impel::classes_lock()};
  impel::send_observer_context = context;
  impel::send_observer.store(observer, std::memory_order_release);
  impel::flush_all_caches();
}

void impel_set_forwarding_observer(impel_forwarding_observer observer) {
  impel::forwarding_observer.store(observer, std::memory_order_release);
}
