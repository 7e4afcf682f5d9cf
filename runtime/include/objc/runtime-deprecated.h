// Older names, from libobjc2 and from Apple's runtime. Each comment names the function to use instead, which
// also says who owns the result and what null gives.
#ifndef IMPEL_OBJC_RUNTIME_DEPRECATED_H
#define IMPEL_OBJC_RUNTIME_DEPRECATED_H

#include <objc/objc-types.h>

// objc_getClass()
IMPEL_API id objc_get_class(const char* name);
// objc_getClass()
IMPEL_API id objc_lookup_class(const char* name);
// objc_getMetaClass()
IMPEL_API id objc_get_meta_class(const char* name);
// objc_copyClassList(). Start with `*state` null. Each call gives another class, and the last gives Nil and
// frees the state.
IMPEL_API Class objc_next_class(void** state);
// Posing is not possible in this ABI. This says so on standard error, and returns Nil.
IMPEL_API Class class_pose_as(Class impostor, Class original);

// class_getMethodImplementation()
IMPEL_API IMP class_lookupMethod(Class cls, SEL name);
// class_respondsToSelector()
IMPEL_API BOOL class_respondsToMethod(Class cls, SEL name);
// class_createInstance(). The zone is ignored.
IMPEL_API OBJC_RETURNS_RETAINED id class_createInstanceFromZone(Class cls, size_t extra_bytes, void* zone);
// object_copy(). The zone is ignored.
IMPEL_API OBJC_RETURNS_RETAINED id object_copyFromZone(id object, size_t extra_bytes, void* zone);
// Empties the method caches, of this class and of all others. No change to a class needs it.
IMPEL_API void _objc_flush_caches(Class cls);

// The casts __bridge_transfer, __bridge to an object, and __bridge to a pointer. Each returns its argument.
typedef const void* objc_objectptr_t;
// The cast __bridge_transfer. This and the next two return their argument.
IMPEL_API OBJC_RETURNS_RETAINED id objc_retainedObject(objc_objectptr_t pointer);
// The cast __bridge, to an object.
IMPEL_API id objc_unretainedObject(objc_objectptr_t pointer);
// The cast __bridge, to a pointer.
IMPEL_API objc_objectptr_t objc_unretainedPointer(id object);

#endif
