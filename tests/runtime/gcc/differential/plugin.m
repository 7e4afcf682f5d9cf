// Loaded in the middle of some sequences.
#include "classes.h"

// GCC's runtime crashes on a question about a new class's methods until it has been asked for a superclass.
static void on_load(const char* method, id self, SEL selector) {
  ran(method, self, selector);
  show_class(class_getSuperclass(objc_lookUpClass("Late")));
  maybe_take_steps();
}

#define LOAD \
  (void)load { on_load(__func__, (id)self, _cmd); }

@protocol Fourth <Third>
- (double)e;
@end

// clang-format off
@interface Late : Middle <Fourth, First> { id third; }
@end
@implementation Late
+ LOAD
+ METHOD(d)
- METHOD(c)
@end

@implementation Base (Plugin)
+ METHOD(a)
- METHOD(j)
@end

@interface Leaf (Plugin) <Fourth, Second>
@end
@implementation Leaf (Plugin)
+ LOAD
+ METHOD(b)
- METHOD(a)
- METHOD(d)
@end
    // clang-format on
