// Throwing and rethrowing, for the personalities.
#pragma once

#include "exceptions/cxx_abi.h"

namespace impel::exceptions {

// Wraps another language's exception in an instance of `box_class`, which then owns it. Returns an
// Objective-C exception that carries the box and takes the original's place in flight.
[[nodiscard]] _Unwind_Exception* box_foreign_exception(_Unwind_Exception* foreign, Class box_class);

// If this is the innermost exception in a C++ handler, and not in flight, marks it so that leaving the
// handler will not destroy it, and returns true.
bool mark_rethrown(_Unwind_Exception* exception);

// Sends a caught exception on its way again; if nothing catches it, ends the program.
[[noreturn]] void resume_throwing(_Unwind_Exception* exception);

// Whether a handler for the class `name` catches instances of `cls`.
[[nodiscard]] bool class_matches(Class cls, const char* name);

}  // namespace impel::exceptions
