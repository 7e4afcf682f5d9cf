#include "classes.h"

#define INITIALIZE \
  (void)initialize { on_initialize((id)self, _cmd); }
#define RESOLVE(name) \
  (BOOL) name : (SEL)missing { return on_resolve((id)self, _cmd, missing); }

// clang-format off
@implementation Base
+ INITIALIZE
+ METHOD(b)
- METHOD(rooted)
- METHOD(i)
@end

@implementation Middle
+ RESOLVE(resolveInstanceMethod)
+ METHOD(a)
- METHOD(a)
- METHOD(b)
@end

@implementation Middle (Early)
+ METHOD(c)
- METHOD(b)
@end

@implementation Leaf
+ INITIALIZE
+ RESOLVE(resolveClassMethod)
- METHOD(a)
- METHOD(i)
- METHOD(rooted)
@end

@implementation Heir
+ METHOD(c)
- METHOD(c)
@end

// A root class with no methods, and one that takes any message.
__attribute__((objc_root_class))
@interface Bare { Class isa; }
@end
@implementation Bare
@end

__attribute__((objc_root_class))
@interface Proxy { Class isa; }
@end
@implementation Proxy
+ RESOLVE(resolveInstanceMethod)
+ RESOLVE(resolveClassMethod)
- (void*)forward:(SEL)missing :(void*)arguments { return on_forward(self, _cmd, missing, arguments); }
@end
// clang-format on
