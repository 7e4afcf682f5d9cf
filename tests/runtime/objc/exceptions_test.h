// Other languages' exceptions, for the tests in Objective-C.
#pragma once

#import "check.h"

#ifdef __cplusplus
extern "C" {
#endif

// The exception notes "destroyed" when it is.
void throw_cxx(int value);
// The value that `body` passed to throw_cxx(), or 0.
int catch_cxx(void (^body)(void));
// Whether C++ thinks that no exception is in flight or being handled.
bool cxx_is_idle(void);

// These two are compiled as C++, to which an `id` is an ordinary pointer.
id catch_id_in_plain_cxx(void (*thrower)(id), id object);
void throw_id_in_plain_cxx(id object);

// Neither C++'s nor Objective-C's. Notes "deleted" when it is.
void throw_foreign(void);

#ifdef __cplusplus
}
#endif
