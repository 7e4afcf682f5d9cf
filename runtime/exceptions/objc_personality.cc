// The unwinder asks this about each Objective-C frame. There a handler's type is its class's name.
#include <objc/hooks.h>

#include <cstring>

#include "exceptions/call_sites.h"
#include "exceptions/throw.h"

namespace impel::exceptions {
namespace {

// What typed handlers see of an exception.
struct Thrown {
  bool is_object = false;  // if not, only @catch (...) and @finally take it
  bool needs_box = false;
  Class cls = Nil;
};

Thrown describe(_Unwind_Exception* exception, _Unwind_Action phase) {
  if (const id* object = thrown_object(exception))
    return {.is_object = true, .cls = object_getClass(*object)};
  // A thread that is exiting must not be stopped.
  if (!_objc_class_for_boxing_foreign_exception || (phase & _UA_FORCE_UNWIND)) return {};
  Class box = _objc_class_for_boxing_foreign_exception(static_cast<int64_t>(exception->exception_class));
  return {.is_object = box != Nil, .needs_box = true, .cls = box};
}

bool catches(const char* handler, const Thrown& thrown) {
  if (!handler) return true;
  return thrown.is_object && (std::strcmp(handler, "@id") == 0 || class_matches(thrown.cls, handler));
}

_Unwind_Reason_Code land(_Unwind_Context* frame, const CallSite& site, _Unwind_Exception* exception,
                         std::intptr_t selector) {
  _Unwind_SetGR(frame, __builtin_eh_return_data_regno(0), reinterpret_cast<std::uintptr_t>(exception));
  _Unwind_SetGR(frame, __builtin_eh_return_data_regno(1), selector);
  _Unwind_SetIP(frame, site.landing_pad());
  return _URC_INSTALL_CONTEXT;
}

}  // namespace
}  // namespace impel::exceptions

using namespace impel::exceptions;

IMPEL_API _Unwind_Reason_Code __gnustep_objc_personality_v0(int version, _Unwind_Action phase, uint64_t,
                                                            _Unwind_Exception* exception,
                                                            _Unwind_Context* frame) {
  if (version != 1) return _URC_FATAL_PHASE1_ERROR;
  CallSite site{frame};
  if (!site.landing_pad()) return _URC_CONTINUE_UNWIND;

  // The search has already ruled out the handlers of every other frame.
  const bool may_catch = phase & (_UA_SEARCH_PHASE | _UA_HANDLER_FRAME | _UA_FORCE_UNWIND);
  const Thrown thrown = may_catch ? describe(exception, phase) : Thrown{};
  bool cleans_up = false;
  while (const std::optional<CallSite::Action> action = site.next_action()) {
    if (action->selector == 0) {
      cleans_up = true;
    } else if (may_catch && catches(static_cast<const char*>(action->type), thrown)) {
      if (phase & _UA_SEARCH_PHASE) return _URC_HANDLER_FOUND;
      if (action->type && thrown.needs_box) exception = box_foreign_exception(exception, thrown.cls);
      return land(frame, site, exception, action->selector);
    }
  }
  return cleans_up && (phase & _UA_CLEANUP_PHASE) ? land(frame, site, exception, 0) : _URC_CONTINUE_UNWIND;
}
