// The classes and protocols that a sequence starts with. plugin.m adds to them.
#pragma once

#include <objc/Object.h>

#include "world.h"

#define METHOD(name)               \
  (long)name {                     \
    ran(__func__, (id)self, _cmd); \
    return 0;                      \
  }

@protocol First
- (long)a;
+ (long)b;
@optional
- (long)c;
@end

@protocol Second <First>
- (int)e;
- (long)i;
@end

@protocol Third
@end

__attribute__((objc_root_class))
@interface Base<First> {
  Class isa;
  id first;
}
@end

@interface Middle : Base <Second, Third> {
  char small;
  id second;
  unsigned bits : 3;
}
@end

@interface Leaf : Middle {
  struct {
    double x, y;
  } point;
  char last;
}
@end

@interface Heir : Object {
  id first;
}
@end
