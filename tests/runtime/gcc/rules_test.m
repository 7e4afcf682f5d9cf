// Rules of libobjc2's ABI that must not apply in GCC's, and rules that only GCC's has.
#import "root.h"

#include <objc/Object.h>
#include <setjmp.h>

// A class that also builds for libobjc2, where this marker lets the runtime do the counting.
@interface Marked : Root {
  id held;
}
@property(retain) id held;
@end
@implementation Marked
@synthesize held;
- (void)_ARCCompliantRetainRelease {
}
- (id)retain {
  note("retain");
  return self;
}
- (void)release {
  note("release");
}
- (id)autorelease {
  note("autorelease");
  return self;
}
@end

static void hold_and_drop(id value) {
  Marked* holder = [Marked new];
  holder.held = value;
  CHECK(holder.held == value);
  holder.held = nil;
  CHECK_NOTES("retain retain autorelease release");
}

TEST(a_property_sends_its_messages_whatever_the_class_says) { hold_and_drop([Marked new]); }

TEST(a_property_sends_its_messages_to_a_class_too) {
  Class cls = [Marked class];
  const char* names[] = {"retain", "release", "autorelease"};
  for (int i = 0; i < 3; ++i) {
    SEL name = sel_registerName(names[i]);
    class_addMethod(object_getClass(cls), name, class_getMethodImplementation(cls, name), "@16@0:8");
  }
  hold_and_drop(cls);
}

@interface Root (FromObject)
+ (BOOL)isEqual:(id)other;
+ (int)rank;
+ (int)addedLater;
@end

@implementation Object (Ranked)
- (int)rank {
  return 1;
}
@end

__attribute__((objc_root_class))
@interface OwnRank {
  Class isa;
}
@end
@implementation OwnRank
- (int)rank {
  return 2;
}
@end

static int three(id self, SEL name) { return 3; }

TEST(class_objects_inherit_from_Object_after_their_own_root) {
  Class object = objc_getClass("Object");
  Class root_metaclass = object_getClass([Root class]);
  CHECK(class_getSuperclass(root_metaclass) == object);
  CHECK(object_getClass((id)root_metaclass) == object_getClass((id)object));
  CHECK([Host isEqual:[Host class]] && [Host rank] == 1);
  CHECK(!class_respondsToSelector([Host class], @selector(rank)));
  CHECK([(id)objc_getClass("OwnRank") rank] == 2);

  CHECK(!class_respondsToSelector(object_getClass([Host class]), @selector(addedLater)));
  class_addMethod(object, @selector(addedLater), (IMP)(void*)three, "i16@0:8");
  CHECK([Host addedLater] == 3);
  if (!on_impel()) return;
  class_addMethod([Root class], @selector(rank), (IMP)(void*)three, "i16@0:8");
  CHECK([Host rank] == 3);
}

static jmp_buf script_error;
static int failures_left;

@interface Scripted : Root
@end
@implementation Scripted
+ (BOOL)resolveInstanceMethod:(SEL)name {
  if (failures_left-- > 0) longjmp(script_error, 1);
  return class_addMethod(self, name, (IMP)(void*)three, "i16@0:8");
}
@end

TEST(a_resolver_may_leave_by_longjmp) {
  static id object;
  object = [Scripted new];
  failures_left = 20;
  setjmp(script_error);
  CHECK([object addedLater] == 3 && failures_left == -1);
}
