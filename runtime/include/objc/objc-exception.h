// Throwing objects.
#ifndef IMPEL_OBJC_OBJC_EXCEPTION_H
#define IMPEL_OBJC_OBJC_EXCEPTION_H

#include <objc/runtime.h>

// What @throw compiles to.
IMPEL_API void objc_exception_throw(id object);

// The handler is given an object that nothing catches; the program ends when it returns.
typedef void (*objc_uncaught_exception_handler)(id exception);
// Sets that handler, and returns the old one.
IMPEL_API objc_uncaught_exception_handler
objc_setUncaughtExceptionHandler(objc_uncaught_exception_handler handler);

#endif
