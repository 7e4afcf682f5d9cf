// @throw and @catch, as they are compiled for GCC's runtime. A handler is given the thrown object itself, and
// tells the runtime neither that it has begun nor that it has ended. So an exception's record is freed as its
// handler is entered, and no handler can take another language's exception.
#include <objc/hooks.h>
#include <objc/objc-exception.h>

#include <atomic>

#include "abi/layout.h"
#include "base/fatal.h"
#include "base/sanitizer.h"
#include "exceptions/call_sites.h"

using impel::exceptions::CallSite;

void (*_objc_unexpected_exception)(id) = nullptr;

namespace {

constexpr uint64_t kObjectiveCClass = 0x474e55434f424a43;  // "GNUCOBJC"

struct Exception {
  _Unwind_Exception unwind;
  id object;
  std::intptr_t handler;  // the one that the search chose
};

using Matcher = int (*)(Class wanted, id object);

int is_instance_of(Class wanted, id object) {
  if (wanted == nullptr) return 1;
  Class cls = object != nullptr ? object->isa : nullptr;
  while (cls != nullptr && cls != wanted) cls = cls->parent();
  return cls != nullptr;
}

constinit std::atomic<Matcher> exception_matcher{is_instance_of};

// A handler's type is the name of a class, or null for `id`.
bool handler_takes(const char* class_name, id object) {
  auto* wanted = reinterpret_cast<Class>(objc_getClass(class_name));
  return (class_name == nullptr || wanted != nullptr) && exception_matcher.load()(wanted, object) != 0;
}

_Unwind_Reason_Code enter(_Unwind_Context* frame, const CallSite& site, void* value, std::intptr_t selector) {
  _Unwind_SetGR(frame, __builtin_eh_return_data_regno(0), reinterpret_cast<std::uintptr_t>(value));
  _Unwind_SetGR(frame, __builtin_eh_return_data_regno(1), selector);
  _Unwind_SetIP(frame, site.landing_pad());
  return _URC_INSTALL_CONTEXT;
}

void free_exception(_Unwind_Reason_Code /*reason*/, _Unwind_Exception* unwind) {
  delete reinterpret_cast<Exception*>(unwind);
}

}  // namespace

IMPEL_API _Unwind_Reason_Code __gnu_objc_personality_v0(int version, _Unwind_Action phase,
                                                        uint64_t exception_class, _Unwind_Exception* unwind,
                                                        _Unwind_Context* frame) {
  if (version != 1) return _URC_FATAL_PHASE1_ERROR;
  CallSite site{frame};
  if (site.landing_pad() == 0) return _URC_CONTINUE_UNWIND;
  auto* exception = exception_class == kObjectiveCClass ? reinterpret_cast<Exception*>(unwind) : nullptr;

  if (exception != nullptr && (phase & _UA_HANDLER_FRAME) != 0) {
    const Exception caught = *exception;
    _Unwind_DeleteException(unwind);
    return enter(frame, site, caught.object, caught.handler);
  }
  const bool searching = (phase & _UA_SEARCH_PHASE) != 0;
  while (const std::optional<CallSite::Action> action = site.next_action()) {
    if (action->selector == 0) {
      if (!searching) return enter(frame, site, unwind, 0);
    } else if (searching && exception != nullptr &&
               handler_takes(static_cast<const char*>(action->type), exception->object)) {
      exception->handler = action->selector;
      return _URC_HANDLER_FOUND;
    }
  }
  return _URC_CONTINUE_UNWIND;
}

void objc_exception_throw(id object) {
  auto* exception = new Exception{{kObjectiveCClass, free_exception}, object};
  impel::frames_will_be_abandoned();
  _Unwind_RaiseException(&exception->unwind);
  delete exception;
  if (auto handler = __atomic_load_n(&_objc_unexpected_exception, __ATOMIC_ACQUIRE)) handler(object);
  impel::fatal("nothing caught an exception of class %s", object_getClassName(object));
}

IMPEL_API Matcher objc_setExceptionMatcher(Matcher matcher) {
  return exception_matcher.exchange(matcher != nullptr ? matcher : is_instance_of);
}

objc_uncaught_exception_handler objc_setUncaughtExceptionHandler(objc_uncaught_exception_handler handler) {
  return __atomic_exchange_n(&_objc_unexpected_exception, handler, __ATOMIC_ACQ_REL);
}
