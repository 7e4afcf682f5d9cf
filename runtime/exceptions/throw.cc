// What @throw, @catch and @finally call. All state is per-thread.
// The thrown object is neither retained nor released, as under libobjc2: a handler may free it.
#include "exceptions/throw.h"

#include <objc/hooks.h>
#include <objc/objc-exception.h>

#include <cstring>
#include <exception>
#include <utility>

#include "base/fatal.h"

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
// The latest box around a C++ exception, whose -rethrow goes behind the C++ runtime's back.
constinit thread_local id cxx_box = nil;

// The object is not owned, but the C++ runtime counts references to the record that holds it.
_Unwind_Exception* new_exception(id object) {
  auto* value = static_cast<id*>(abi::__cxa_allocate_exception(sizeof(id)));
  *value = object;
  void* counted = abi::__cxa_init_primary_exception(value, const_cast<std::type_info*>(&typeid(id)), nullptr);
  *static_cast<int*>(counted) = 1;
  return reinterpret_cast<_Unwind_Exception*>(value) - 1;
}

[[noreturn]] void end_uncaught(_Unwind_Exception* exception) {
  if (is_cxx(exception)) abi::__cxa_begin_catch(exception);
  const id* object = thrown_object(exception);
  if (!object) std::terminate();
  if (auto handler = __atomic_load_n(&_objc_unexpected_exception, __ATOMIC_ACQUIRE)) handler(*object);
  fatal("nothing caught an exception of class %s", *object ? object_getClassName(*object) : "nil");
}

// In @catch (...), a bare @throw passes on whatever beginning the handler returned, which need not be an
// object. Returns the exception that `token` stands for, if it is such a value.
_Unwind_Exception* exception_for_token(id token) {
  if (foreign_handler && token == reinterpret_cast<id>(foreign_handler->exception)) {
    return foreign_handler->exception;
  }
  CxxException* caught = cxx_thread_state().caught;
  if (!caught) return nullptr;
  if (!is_cxx(&caught->unwind)) return token ? nullptr : &caught->unwind;
  const id* object = thrown_object(&caught->unwind);
  const bool is_token = token == caught->adjusted_pointer && !(object && *object == token);
  return is_token && caught->handler_count > 0 ? &caught->unwind : nullptr;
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
  if (!class_respondsToSelector(object_getClass(object), selector)) return;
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
  if (state.caught != cxx_record(exception)) return false;
  if (!is_cxx(exception)) {
    state.caught = nullptr;
    return true;
  }
  if (state.caught->handler_count < 0) return false;
  state.caught->handler_count = -state.caught->handler_count;
  ++state.uncaught;
  return true;
}

void resume_throwing(_Unwind_Exception* exception) {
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
  return abi::__cxa_begin_catch(exception);
}

IMPEL_API void objc_end_catch() {
  const unsigned depth = open_handlers--;
  if (!foreign_handler || foreign_handler->depth != depth) return abi::__cxa_end_catch();
  const ForeignHandler closed = *foreign_handler;
  delete std::exchange(foreign_handler, closed.outer);
  if (!closed.rethrown) _Unwind_DeleteException(closed.exception);
}

objc_uncaught_exception_handler objc_setUncaughtExceptionHandler(objc_uncaught_exception_handler handler) {
  return __atomic_exchange_n(&_objc_unexpected_exception, handler, __ATOMIC_ACQ_REL);
}
