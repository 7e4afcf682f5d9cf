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
#include "classes/search.h"

void (*_objc_unexpected_exception)(id) = nullptr;
Class (*_objc_class_for_boxing_foreign_exception)(int64_t) = nullptr;

namespace impel::exceptions {
namespace {

// An open @catch or @finally whose exception is neither Objective-C's nor C++'s, such as pthread_exit's. The
// C++ runtime refuses to stack those, so they are kept here.
struct ForeignHandler {
  _Unwind_Exception* exception;
  unsigned depth;  // the value of open_handlers inside it
  bool rethrown;
  ForeignHandler* outer;
};

constinit thread_local unsigned open_handlers = 0;
constinit thread_local ForeignHandler* foreign_handler = nullptr;
// The latest box around a C++ exception. Its -rethrow calls the unwinder directly, so the C++ runtime's count
// of uncaught exceptions has to be corrected here.
constinit thread_local id cxx_box = nil;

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
  if (foreign_handler && token == reinterpret_cast<id>(foreign_handler->exception)) {
    return foreign_handler->exception;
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
  if (foreign_handler && foreign_handler->exception == exception) {
    foreign_handler->rethrown = true;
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
  const bool holds_cxx = object == std::exchange(cxx_box, nil);
  cxx_thread_state().uncaught += holds_cxx;
  reinterpret_cast<void (*)(id, SEL)>(objc_msgSend)(object, selector);
  cxx_thread_state().uncaught -= holds_cxx;
}

}  // namespace

_Unwind_Exception* box_foreign_exception(_Unwind_Exception* foreign, Class box_class) {
  id box = reinterpret_cast<id (*)(Class, SEL, _Unwind_Exception*)>(objc_msgSend)(
      box_class, sel_registerName("exceptionWithForeignException:"), foreign);
  cxx_box = is_cxx(foreign) ? box : nil;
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
  ++open_handlers;
  if (!is_cxx(exception)) {
    foreign_handler = new ForeignHandler{exception, open_handlers, false, foreign_handler};
    return exception;
  }
  const id* object = thrown_object(exception);
  cxx_record(exception)->adjusted_pointer = object ? static_cast<void*>(*object) : exception;
  return begin_cxx_catch(exception);
}

IMPEL_API void objc_end_catch() {
  const unsigned depth = open_handlers--;
  if (!foreign_handler || foreign_handler->depth != depth) return end_cxx_catch();
  const ForeignHandler closed = *foreign_handler;
  delete std::exchange(foreign_handler, closed.outer);
  if (!closed.rethrown) _Unwind_DeleteException(closed.exception);
}

objc_uncaught_exception_handler objc_setUncaughtExceptionHandler(objc_uncaught_exception_handler handler) {
  return __atomic_exchange_n(&_objc_unexpected_exception, handler, __ATOMIC_ACQ_REL);
}
