// What @synchronized compiles to: a recursive lock for any object. Nil locks nothing.
#ifndef IMPEL_OBJC_OBJC_SYNC_H
#define IMPEL_OBJC_OBJC_SYNC_H

#include <objc/runtime.h>

enum { OBJC_SYNC_SUCCESS = 0, OBJC_SYNC_NOT_OWNING_THREAD_ERROR = -1 };

// Waits for the object's lock, and takes it. Returns OBJC_SYNC_SUCCESS.
IMPEL_API int objc_sync_enter(id object);
// Undoes one objc_sync_enter(). Returns OBJC_SYNC_NOT_OWNING_THREAD_ERROR if this thread does not hold the
// lock.
IMPEL_API int objc_sync_exit(id object);

#endif
