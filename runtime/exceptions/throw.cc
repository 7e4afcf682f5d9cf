// What @throw, @catch and @finally call. All state is per-thread.
// The thrown object is neither retained nor released, as under libobjc2: a handler may free it.
#include "exceptions/throw.h"

#include <objc/hooks.h>
#include <objc/objc-exception.h>

#include <cstring>
#include <exception>
#include <utility>

#include "base/fatal.h"
#include "base/sanitizer.h"
#include "base/thread_data.h"
#include "classes/search.h"

void (*_objc_unexpected_exception)(id) = nullptr;
Class (*_objc_class_for_boxing_foreign_exception)(int64_t) = nullptr;

namespace impel::exceptions {

// An open @catch or @finally whose exception is neither Objective-C's nor C++'s, such as pthread_exit's. The
// C++ runtime refuses to stack those, so they are kept here.
struct ForeignHandler {
  _Unwind_Exception* exception;
  unsigned depth;  // how many handlers are open inside it
  bool rethrown;
  ForeignHandler* outer;
};

namespace {

ThreadData::Handlers& own_handlers() { return thread_data().handlers; }

[[noreturn]] void end_uncaught(_Unwind_Exception* exception) {
  if (is_cxx(exception)) begin_cxx_catch(exception);
  const id* object = thrown_object(exception);
  if (!object) std::terminate();
  if (auto handler = __atomic_load_n(&_objc_unexpected_exception, __ATOMIC_ACQUIRE)) handler(*object);
  fatal("nothing caught an exception of class %s", *object ? object_getClassName(*object) : "nil");
}

// A bare @throw in @catch (...) is compiled as a throw of the value that the runtime returned when the
// handler began, which need not be an object. If `token` is such a value, this returns the exception to
// rethrow.
_Unwind_Exception* exception_for_token(id token) {
  if (own_handlers().foreign && token == reinterpret_cast<id>(own_handlers().foreign->exception)) {
    return own_handlers().foreign->exception;
  }
  _Unwind_Exception* caught = innermost_caught();
  if (!caught) return nullptr;
  // For another language's exception, libstdc++ gives null, and libc++abi the address that follows it.
  if (!is_cxx(caught)) return !token || token == reinterpret_cast<id>(caught + 1) ? caught : nullptr;
  const id* object = thrown_object(caught);
  const bool is_token = token == cxx_record(caught)->adjusted_pointer && !(object && *object == token);
  return is_token && cxx_record(caught)->handler_count > 0 ? caught : nullptr;
}

[[noreturn]] void rethrow(_Unwind_Exception* exception) {
  if (own_handlers().foreign && own_handlers().foreign->exception == exception) {
    own_handlers().foreign->rethrown = true;
  } else {
    mark_rethrown(exception);
  }
  resume_throwing(exception);
}

// A box throws the exception that it holds, so that C++ can catch that again.
void let_box_rethrow(id object) {
  if (!object || !_objc_class_for_boxing_foreign_exception) return;
  SEL selector = sel_registerName("rethrow");
  if (!find_method(object_getClass(object), selector)) return;
  const bool holds_cxx = object == std::exchange(own_handlers().cxx_box, nil);
  cxx_thread_state().uncaught += holds_cxx;
  reinterpret_cast<void (*)(id, SEL)>(objc_msgSend)(object, selector);
  cxx_thread_state().uncaught -= holds_cxx;
}

}  // namespace

_Unwind_Exception* box_foreign_exception(_Unwind_Exception* foreign, Class box_class) {
  id box = reinterpret_cast<id (*)(Class, SEL, _Unwind_Exception*)>(objc_msgSend)(
      box_class, sel_registerName("exceptionWithForeignException:"), foreign);
  own_handlers().cxx_box = is_cxx(foreign) ? box : nil;
  if (!is_cxx(foreign)) ++cxx_thread_state().uncaught;
  return new_exception(box);
}

bool mark_rethrown(_Unwind_Exception* exception) {
  CxxThreadState& state = cxx_thread_state();
  if (innermost_caught() != exception) return false;
  if (!is_cxx(exception)) {
    state.caught = nullptr;
    return true;
  }
  int& handlers = cxx_record(exception)->handler_count;
  if (handlers < 0) return false;
  handlers = -handlers;
  ++state.uncaught;
  return true;
}

void resume_throwing(_Unwind_Exception* exception) {
  frames_will_be_abandoned();
  _Unwind_Resume_or_Rethrow(exception);
  end_uncaught(exception);
}

bool class_matches(Class cls, const char* name) {
  for (; cls; cls = class_getSuperclass(cls)) {
    if (!class_isMetaClass(cls) && std::strcmp(class_getName(cls), name) == 0) return true;
  }
  return false;
}

}  // namespace impel::exceptions

using namespace impel::exceptions;

void objc_exception_throw(id object) {
  if (_Unwind_Exception* caught = exception_for_token(object)) rethrow(caught);
  let_box_rethrow(object);
  _Unwind_Exception* exception = new_exception(object);
  ++cxx_thread_state().uncaught;
  _Unwind_RaiseException(exception);
  end_uncaught(exception);
}

// At the end of a @finally that an exception entered.
IMPEL_API void objc_exception_rethrow(_Unwind_Exception* exception) { rethrow(exception); }

IMPEL_API void* objc_begin_catch(_Unwind_Exception* exception) {
  ++own_handlers().open;
  if (!is_cxx(exception)) {
    own_handlers().foreign =
        new ForeignHandler{exception, own_handlers().open, false, own_handlers().foreign};
    return exception;
  }
  const id* object = thrown_object(exception);
  cxx_record(exception)->adjusted_pointer = object ? static_cast<void*>(*object) : exception;
  return begin_cxx_catch(exception);
}

IMPEL_API void objc_end_catch() {
  const unsigned depth = own_handlers().open--;
  if (!own_handlers().foreign || own_handlers().foreign->depth != depth) return end_cxx_catch();
  const ForeignHandler closed = *own_handlers().foreign;
  delete std::exchange(own_handlers().foreign, closed.outer);
  if (!closed.rethrown) _Unwind_DeleteException(closed.exception);
}

objc_uncaught_exception_handler objc_setUncaughtExceptionHandler(objc_uncaught_exception_handler handler) {
  return __atomic_exchange_n(&_objc_unexpected_exception, handler, __ATOMIC_ACQ_REL);
}
