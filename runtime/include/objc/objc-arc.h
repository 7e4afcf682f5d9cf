// Reference counts, autorelease pools and weak references. The functions without a comment are those of
// "Runtime support" in clang's specification of ARC. Each accepts nil.
#ifndef IMPEL_OBJC_OBJC_ARC_H
#define IMPEL_OBJC_OBJC_ARC_H

#include <objc/runtime.h>

IMPEL_API id objc_retain(id object);
IMPEL_API void objc_release(id object);
IMPEL_API id objc_retainBlock(id block);
IMPEL_API id objc_storeStrong(id* location, id object);

IMPEL_API void* objc_autoreleasePoolPush(void);
IMPEL_API void objc_autoreleasePoolPop(void* pool);
IMPEL_API id objc_autorelease(id object);
IMPEL_API id objc_retainAutorelease(id object);
IMPEL_API id objc_autoreleaseReturnValue(id object);
IMPEL_API id objc_retainAutoreleaseReturnValue(id object);
IMPEL_API id objc_retainAutoreleasedReturnValue(id object);

IMPEL_API id objc_initWeak(id* location, id object);
IMPEL_API id objc_storeWeak(id* location, id object);
IMPEL_API id objc_loadWeak(id* location);
IMPEL_API id objc_loadWeakRetained(id* location);
IMPEL_API void objc_copyWeak(id* to, id* from);
IMPEL_API void objc_moveWeak(id* to, id* from);
IMPEL_API void objc_destroyWeak(id* location);

// For a root class's -retain, -release and -retainCount: these use the runtime's count and send no such
// message.
IMPEL_API id objc_retain_fast_np(id object);
IMPEL_API void objc_release_fast_np(id object);
IMPEL_API size_t object_getRetainCount_np(id object);
// YES if that was the last reference; the caller then sends -dealloc.
IMPEL_API BOOL objc_release_fast_no_destroy_np(id object);
// Clears the weak references to an object that is about to be destroyed. NO if it must live on.
IMPEL_API BOOL objc_delete_weak_refs(id object);

// How many releases this thread's pools hold, in all or for one object.
IMPEL_API unsigned long objc_arc_autorelease_count_np(void);
IMPEL_API unsigned long objc_arc_autorelease_count_for_object_np(id object);

#endif
