// Reference counts, autorelease pools and weak references. Most of these are the "Runtime support" of clang's
// specification of ARC. Each accepts nil.
#ifndef IMPEL_OBJC_OBJC_ARC_H
#define IMPEL_OBJC_OBJC_ARC_H

#include <objc/runtime.h>

// Takes a reference, and returns the object.
IMPEL_API id objc_retain(id object);
// Gives up a reference. The last one destroys the object.
IMPEL_API void objc_release(id object);
// Moves a block to the heap if it is not there, and returns a reference to that.
IMPEL_API id objc_retainBlock(id block);
// Retains the object, stores it, and releases what was there.
IMPEL_API id objc_storeStrong(id* location, id object);

// Starts a pool on this thread, and returns its handle.
IMPEL_API void* objc_autoreleasePoolPush(void);
// Does the releases that wait in this pool and in those inside it.
IMPEL_API void objc_autoreleasePoolPop(void* pool);
// Gives up a reference when the innermost pool is popped, and returns the object.
IMPEL_API id objc_autorelease(id object);
// Retains and then autoreleases.
IMPEL_API id objc_retainAutorelease(id object);
// Autoreleases a result, unless the caller takes the reference straight over.
IMPEL_API id objc_autoreleaseReturnValue(id object);
// Retains, and then does the same.
IMPEL_API id objc_retainAutoreleaseReturnValue(id object);
// The caller's half: takes over a result's reference, or else retains it.
IMPEL_API id objc_retainAutoreleasedReturnValue(id object);

// Makes `location`, whatever it holds, a weak reference. It will read as nil once the object is being
// destroyed.
IMPEL_API id objc_initWeak(id* location, id object);
// Points a weak reference, or a location that holds nil, at another object. Returns what it now holds.
IMPEL_API id objc_storeWeak(id* location, id object);
// What a weak reference points at, retained and autoreleased, or nil.
IMPEL_API id objc_loadWeak(id* location);
// The same, but the caller owns the result.
IMPEL_API id objc_loadWeakRetained(id* location);
// Makes `to`, whatever it holds, a weak reference to the same object as `from`.
IMPEL_API void objc_copyWeak(id* to, id* from);
// The same, and may leave `from` nil.
IMPEL_API void objc_moveWeak(id* to, id* from);
// Ends a weak reference. Call it before its memory is freed or reused.
IMPEL_API void objc_destroyWeak(id* location);

// For a root class's -retain. This and the next two use the runtime's count, and send no such message.
IMPEL_API id objc_retain_fast_np(id object);
// For its -release.
IMPEL_API void objc_release_fast_np(id object);
// For its -retainCount.
IMPEL_API size_t object_getRetainCount_np(id object);
// YES if that was the last reference; the caller then sends -dealloc.
IMPEL_API BOOL objc_release_fast_no_destroy_np(id object);
// Clears the weak references to an object that is about to be destroyed. NO if it must live on.
IMPEL_API BOOL objc_delete_weak_refs(id object);

// How many releases this thread's pools hold.
IMPEL_API unsigned long objc_arc_autorelease_count_np(void);
// How many of those are of this object.
IMPEL_API unsigned long objc_arc_autorelease_count_for_object_np(id object);

#endif
