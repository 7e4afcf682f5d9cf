// Lookups whose results a caller may keep.
#ifndef IMPEL_OBJC_SLOT_H
#define IMPEL_OBJC_SLOT_H

#include <objc/objc-types.h>

// Also a Method.
struct objc_slot2 {
  IMP method;
};

// The older form, which lasts only until this thread's next lookup.
struct objc_slot {
  Class owner;
  Class cachedFor;
  const char* types;
  int version;
  IMP method;
  SEL selector;
};

// Changes whenever a lookup might give a new answer. A kept result is good while this equals the version
// that came with it; a version of zero means that the result must not be kept.
#ifdef __cplusplus
IMPEL_API volatile uint64_t objc_method_cache_version;
#else
IMPEL_API _Atomic(uint64_t) objc_method_cache_version;
#endif

// The class's method as a slot, or null. This and the next ask no resolver and run no +initialize. `version`
// may be null.
IMPEL_API struct objc_slot2* objc_get_slot2(Class cls, SEL selector, uint64_t* version);
// The same in the older form.
IMPEL_API struct objc_slot* objc_get_slot(Class cls, SEL selector);

// Looks up as a send would, so it may forward and may replace the receiver.
IMPEL_API struct objc_slot2* objc_slot_lookup_version(id* receiver, SEL selector, uint64_t* version);
// The same in the older form. `sender` is ignored.
IMPEL_API struct objc_slot* objc_msg_lookup_sender(id* receiver, SEL selector, id sender);
// As objc_msg_lookup_super(), and never null. The runtime owns the slot. Use it at once: for a message that
// is forwarded, it lasts only until this thread's next lookup.
IMPEL_API struct objc_slot2* objc_slot_lookup_super2(struct objc_super* super, SEL selector);
// The same in the older form.
IMPEL_API struct objc_slot* objc_slot_lookup_super(struct objc_super* super, SEL selector);

#endif
