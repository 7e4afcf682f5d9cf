// The personality routines, which the unwinder asks what to do in each frame.
// In an Objective-C frame, a handler's type is its class's name. An Objective-C++ frame is a C++ frame whose
// handlers may also name classes: the C++ runtime does the work, and asks the type_info objects below.
#include <objc/hooks.h>

#include <atomic>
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

extern "C" _Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action, uint64_t, _Unwind_Exception*,
                                                    _Unwind_Context*);

// The compiler emits an instance for each class that a handler names, so it fixes this type's name.
namespace gnustep::libobjc {

// libstdc++ and libc++abi both ask a handler's type whether it catches through the fifth entry of its vtable,
// with the same first two arguments. Only libstdc++'s std::type_info declares that entry and the two before.
struct __attribute__((visibility("default"))) __objc_class_type_info : std::type_info {
  ~__objc_class_type_info() override;

#ifdef __GLIBCXX__
  bool __do_catch(const std::type_info* thrown, void** value, unsigned) const override {
    return catches(*thrown, *value);
  }
#else
  virtual void third_entry() const {}
  virtual void fourth_entry() const {}
  virtual bool can_catch(const std::type_info* thrown, void** value) const {
    return catches(*thrown, *value);
  }
#endif

 private:
  // If so, `value` becomes what the handler receives.
  __attribute__((visibility("hidden"))) bool catches(const std::type_info& thrown, void*& value) const {
    if (!is_object_type(thrown)) return false;
    id object = offered_object(value);
    if (*name() && !class_matches(object_getClass(object), name())) return false;
    value = object;
    return true;
  }
};

__objc_class_type_info::~__objc_class_type_info() = default;

}  // namespace gnustep::libobjc

// The type of a handler for `id` is an instance with an empty name. type_info has no constant constructor,
// so it is laid out by hand, as the compiler does for the others: the third word of the vtable, then the
// name.
extern const void* const kClassTypeInfoVtable[] asm("_ZTVN7gnustep7libobjc22__objc_class_type_infoE");
IMPEL_API const void* const __objc_id_type_info[2] = {&kClassTypeInfoVtable[2], ""};

IMPEL_API _Unwind_Reason_Code __gnustep_objcxx_personality_v0(int version, _Unwind_Action phase,
                                                              uint64_t exception_class,
                                                              _Unwind_Exception* exception,
                                                              _Unwind_Context* frame) {
  // A @finally ends by calling the unwinder directly. The C++ runtime would then destroy the exception in
  // flight, and the compiler has no code for finding that nothing catches it. So the throw starts again here.
  if (mark_rethrown(exception) && (phase & _UA_SEARCH_PHASE)) resume_throwing(exception);
  return __gxx_personality_v0(version, phase, exception_class, exception, frame);
}

int objc_set_apple_compatible_objcxx_exceptions(int by_class) {
  static constinit std::atomic<int> setting = 1;
  return setting.exchange(by_class);
}
