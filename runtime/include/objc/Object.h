// The runtime's own root class, which has no methods. For one that has, see impel/NSObject.h.
#ifndef IMPEL_OBJC_OBJECT_H
#define IMPEL_OBJC_OBJECT_H

#include <objc/runtime.h>

#ifdef __OBJC__
__attribute__((objc_root_class))
@interface Object {
  Class isa;
}
@end
#endif

#endif
