#include "dispatch/lookup.h"

#include <objc/hooks.h>

#include <algorithm>
#include <bit>

#include "abi/object.h"
#include "abi/rules.h"
#include "base/fatal.h"
#include "base/faults.h"
#include "cache/absence.h"
#include "cache/cache.h"
#include "cache/shared_detail.h"
#include "classes/change.h"
#include "classes/initialize.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "dispatch/forwarding.h"
#include "dispatch/hook.h"
#include "encoding/type.h"
#include "profile/events.h"
#include "rcu/reclaim.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

Method entry_for(const Found& found, const objc_selector& selector, const ReadSection& section) {
  return found.method != nullptr ? found.method : absence_of(selector, section);
}

__attribute__((noinline)) Method search_and_cache(Class cls, const objc_selector& selector) {
  if (!cls->has(kInitialized)) return search(cls, selector, ReadSection{}).method;
  make_room_to_retire();
  Found found;
  {
    const MissTimer timer;
    const ReadSection section;
    found = search(cls, selector, section);
    record_miss(cls, selector, entry_for(found, selector, section), found.version);
  }
  reclaim_if_due();
  return found.method;
}

__attribute__((noinline)) Answer answer_miss(Class cls, SEL selector) {
  initialize(cls);
  // Other threads must keep missing, and so waiting, until +initialize has ended.
  const bool may_cache = cls->has(kInitialized);
  make_room_to_retire();
  Found found;
  Answer answer;
  {
    const MissTimer timer;
    const ReadSection section;
    found = search(cls, *selector, section);
    if (found.method != nullptr) answer = {implementation_of(found.method), found.method};
    widen(Window::kFill);
    record_miss(cls, *selector, may_cache ? entry_for(found, *selector, section) : nullptr, found.version);
  }
  reclaim_if_due();
  return answer;
}

// One receiver's part in a send: its method, or else the object that it passes the message to, or neither.
struct Attempt {
  Answer answer;
  id target = nullptr;
};

__attribute__((always_inline)) inline Attempt try_receiver(id receiver, SEL selector, Class cls) {
  Answer answer = look_up(cls, selector);
  if (answer.imp != nullptr) return {answer};

  id target = nullptr;
  if (objc_proxy_lookup != nullptr) {
    target = objc_proxy_lookup(receiver, selector);
    if (target == receiver) answer = look_up(cls, selector);
  } else {
    if (run_resolver(cls, selector)) answer = look_up(cls, selector);
    if (answer.imp == nullptr) target = forwarding_target(receiver, selector);
  }
  answer.imp == nullptr ? report_forwarding(cls, selector)
                        : count_event(shared::Source::kResolved, cls, selector);
  return {answer, target != receiver ? target : nullptr};
}

// Notices that a chain of forwarding targets does not end, by Brent's method: each target is compared with
// one that was noted earlier, and the notes are taken ever more rarely.
class EndlessChainDetector {
 public:
  bool is_endless(id target) {
    if (target == noted_ || ++length_ > kLongestChain) return true;
    if (length_ >= kFirstNote && std::has_single_bit(length_)) noted_ = target;
    return false;
  }

 private:
  // An object may answer differently when it is asked again, so a short chain may pass it more than once.
  static constexpr size_t kFirstNote = 16;
  // A chain whose targets are made as they are asked for never repeats.
  static constexpr size_t kLongestChain = size_t{1} << 20;

  size_t length_ = 0;
  id noted_ = nullptr;
};

// Passes the message from target to target, and sets `receiver` to the last. If there is no last one, the
// first receiver is treated as having no target.
Answer follow_targets(id& receiver, SEL selector, id target) {
  id first = receiver;
  for (EndlessChainDetector detector; target != nullptr;) {
    if (detector.is_endless(target)) return {forwarder(receiver = first, selector)};
    receiver = target;
    Class cls = class_for_send(receiver, selector);
    const Attempt attempt = with_hook(cls, selector, shared::Source::kForwarding,
                                      [&] { return try_receiver(receiver, selector, cls); });
    // A method that only forwards is another link of this chain.
    const bool forwards = attempt.answer.imp == _objc_msgForward ||
                          attempt.answer.imp == reinterpret_cast<IMP>(_objc_msgForward_stret);
    if (attempt.answer.imp != nullptr && !forwards) return attempt.answer;
    target = forwards ? forwarding_target(receiver, selector) : attempt.target;
  }
  return {forwarder(receiver, selector)};
}

#ifdef __x86_64__
extern "C" id impel_return_x87_zero(id receiver, SEL selector, ...);
extern "C" id impel_return_x87_zeros(id receiver, SEL selector, ...);

IMP zero_result_of_type(const char* types) {
  const std::array<IMP, 3> by_x87_results{impel_return_zero, impel_return_x87_zero, impel_return_x87_zeros};
  return by_x87_results[encoding::x87_results(types)];
}
#endif

}  // namespace

IMP zero_result_by_type([[maybe_unused]] SEL selector) {
#ifdef __x86_64__
  if (selector == nullptr) return impel_return_zero;
  if (const char* types = selector_types(selector)) return zero_result_of_type(types);
  // @selector() gives no types. They are known if all the methods of that name agree.
  const PoolVector<SEL> typed = typed_selectors_like(*selector);
  IMP first = typed.empty() ? impel_return_zero : zero_result_of_type(typed.front()->types);
  if (std::ranges::all_of(typed, [first](SEL each) { return zero_result_of_type(each->types) == first; }))
    return first;
#endif
  return impel_return_zero;
}

Answer look_up(Class cls, SEL selector) {
  // The first probe may have been aborted, and that is not a miss.
  const Cached cached = probe_and_record(cls, *selector);
  return cached.entry != nullptr ? Answer{cached.imp, cached.method()} : answer_miss(cls, selector);
}

Method find_and_cache(Class cls, SEL selector) {
  set_up(cls);
  const Cached cached = probe_and_record(cls, *selector);
  return cached.entry != nullptr ? cached.method() : search_and_cache(cls, *selector);
}

Answer look_up_or_forward(id& receiver, SEL selector, Class cls) {
  const Attempt attempt = try_receiver(receiver, selector, cls);
  return attempt.answer.imp != nullptr ? attempt.answer : follow_targets(receiver, selector, attempt.target);
}

IMP forward_message(id& receiver, SEL selector, bool after_result_address) {
  if (receiver == nullptr) return zero_result_for(selector);
  if (IMP handler = forward_handler(after_result_address)) return handler;
  report_forwarding(class_for_send(receiver, selector), selector);
  return follow_targets(receiver, selector, forwarding_target(receiver, selector)).imp;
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
  if (IMP imp = resolved ? look_up(cls, selector).imp : nullptr) {
    count_event(shared::Source::kResolved, cls, selector);
    return imp;
  }
  if (rules::kHasForwardingTargets) return _objc_msgForward;
  report_forwarding(cls, selector);
  return forwarder(receiver, selector);
}

Class class_for_send(id receiver, SEL selector) {
  Class cls = class_of(receiver);
  if (cls == nullptr) {
    fatal("%s was sent to %p, which has no class", selector_name(selector), static_cast<void*>(receiver));
  }
  return cls;
}

}  // namespace impel

// A change to methods reaches every cache by itself, so emptying more caches than was asked does no harm.
void _objc_flush_caches(Class /*cls*/) {
  {
    impel::Guard guard{impel::classes_lock()};
    impel::flush_all_caches();
  }
  impel::reclaim_if_due();
}
