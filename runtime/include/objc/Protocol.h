// The class of what @protocol() gives.
#ifndef IMPEL_OBJC_PROTOCOL_H
#define IMPEL_OBJC_PROTOCOL_H

#include <objc/Object.h>

#ifdef __OBJC__
@interface Protocol : Object
@end
#endif

#endif
