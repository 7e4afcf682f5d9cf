// The C++ runtime's exception records, as section 2.2 of the Itanium C++ ABI's "Exception Handling" gives
// them.
//
// An Objective-C exception is a C++ exception whose value has the type `id`. So C++ can catch it, rethrow it
// and keep it in a std::exception_ptr, and one stack of caught exceptions serves both languages.
#pragma once

#include <cxxabi.h>
#include <objc/runtime.h>
#include <unwind.h>

#include <cstddef>
#include <cstdint>
#include <typeinfo>

namespace impel::exceptions {

// Precedes the thrown value. std::rethrow_exception makes a "dependent" record instead, whose first word
// points at the value in the original one.
struct CxxException {
  union {
    const std::type_info* type;
    void* dependent_value;
  };
  void (*destructor)(void*);
  void (*unexpected_handler)();
  void (*terminate_handler)();
  CxxException* next_caught;
  int handler_count;  // negated while it is being rethrown
  int handler_switch_value;
  const void* action_record;
  const void* language_specific_data;
  void* catch_temp;
  void* adjusted_pointer;  // what __cxa_begin_catch returns
  _Unwind_Exception unwind;
};
static_assert(offsetof(CxxException, unwind) == 80 && sizeof(CxxException) == 112);

struct CxxThreadState {
  CxxException* caught;  // innermost first; only `unwind` may be read unless is_cxx() holds for it
  unsigned uncaught;
};

inline CxxThreadState& cxx_thread_state() {
  return *reinterpret_cast<CxxThreadState*>(abi::__cxa_get_globals());
}

// "GNUCC++", then 0 for an ordinary exception or 1 for a dependent one.
inline constexpr std::uint64_t kCxxClass = 0x474e5543432b2b00;

inline bool is_cxx(const _Unwind_Exception* exception) {
  return (exception->exception_class & ~1) == kCxxClass;
}

inline CxxException* cxx_record(_Unwind_Exception* exception) {
  return reinterpret_cast<CxxException*>(exception + 1) - 1;
}

// Where the thrown object is kept, or null if this is not an Objective-C exception.
inline id* thrown_object(_Unwind_Exception* exception) {
  if (!is_cxx(exception)) return nullptr;
  void* value =
      exception->exception_class == kCxxClass ? exception + 1 : cxx_record(exception)->dependent_value;
  return *(static_cast<CxxException*>(value) - 1)->type == typeid(id) ? static_cast<id*>(value) : nullptr;
}

}  // namespace impel::exceptions
