// The C++ runtime's exception records, as section 2.2 of the Itanium C++ ABI's "Exception Handling" gives
// them.
//
// An Objective-C exception is a C++ exception whose value is an `id`. So C++ can catch it, rethrow it and
// keep it in a std::exception_ptr, and one stack of caught exceptions serves both languages.
//
// The C++ runtime is libstdc++ or libc++abi, whichever the dynamic linker finds first, and so not always the
// one that this library was built with. What differs between them is confined to cxx_abi.cc.
#pragma once

#include <objc/runtime.h>
#include <unwind.h>

#include <cstddef>
#include <typeinfo>

namespace impel::exceptions {

// What both C++ runtimes put directly before the thrown value.
struct CxxException {
  const std::type_info* type;  // not valid in the "dependent" record that std::rethrow_exception makes
  void (*destructor)(void*);
  void (*unexpected_handler)();
  void (*terminate_handler)();
  void* next_caught;
  int handler_count;  // negated while it is being rethrown
  int handler_switch_value;
  const void* action_record;
  const void* language_specific_data;
  void* catch_temp;
  void* adjusted_pointer;  // what __cxa_begin_catch returns
  _Unwind_Exception unwind;
};
static_assert(offsetof(CxxException, unwind) == 80 && sizeof(CxxException) == 112);

inline CxxException* cxx_record(_Unwind_Exception* exception) {
  return reinterpret_cast<CxxException*>(exception + 1) - 1;
}

struct CxxThreadState {
  void* caught;  // read it through innermost_caught()
  unsigned uncaught;
};

CxxThreadState& cxx_thread_state();

// The exception of the innermost open C++ handler, or null.
_Unwind_Exception* innermost_caught();

// Whether this process's C++ runtime made it. Only then may its cxx_record() be read.
bool is_cxx(const _Unwind_Exception* exception);

// An exception that is ready to be raised. It does not own the object.
_Unwind_Exception* new_exception(id object);

// Where the thrown object is kept, or null if this is not an Objective-C exception.
id* thrown_object(_Unwind_Exception* exception);

// True too of the type of an `id` that plain C++ throws.
bool is_object_type(const std::type_info& type);

// The object in the value that the C++ runtime offers to a handler's type_info.
id offered_object(void* value);

void* begin_cxx_catch(_Unwind_Exception* exception);
void end_cxx_catch();

}  // namespace impel::exceptions
