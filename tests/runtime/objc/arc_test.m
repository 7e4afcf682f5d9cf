// What the compiler does under ARC: strong and weak references, and ivars that it manages.
#import "check.h"

#include <sched.h>
#include <stdatomic.h>

@interface Node : Tracked {
 @public
  id strong;
  __weak id weak;
  __unsafe_unretained id unsafe;
}
@end
@implementation Node
- (id)strong {
  return strong;
}
@end

TEST(strong_ivars_are_released_with_their_owner) {
  @autoreleasepool {
    Node* node = [Node newNamed:"node"];
    node->strong = [Tracked newNamed:"child"];
    CHECK([node strong] != nil);
  }
  CHECK_NOTES("node child");
}

TEST(a_copy_has_its_own_strong_and_weak_references) {
  Node* copy;
  @autoreleasepool {
    Tracked* other = [Tracked newNamed:"other"];
    Node* node = [Node newNamed:"node"];
    node->strong = [Tracked newNamed:"child"];
    node->weak = other;
    copy = object_copy(node, 0);
    CHECK(copy->strong == node->strong && copy->weak == other);
  }
  CHECK_NOTES("node other");
  CHECK(copy->weak == nil);
  copy = nil;
  CHECK_NOTES("node child");
}

TEST(weak_references_become_nil) {
  Class classes[] = {[Tracked class], [Reentrant class]};
  for (int i = 0; i < 2; ++i) {
    __weak id first, second, moved_on;
    id other = [NSObject new];
    @autoreleasepool {
      __attribute__((objc_precise_lifetime)) id object = [classes[i] newNamed:"gone"];
      moved_on = first = object;
      __weak id copied = first;
      second = copied;
      moved_on = other;
      CHECK(first == object && second == object);
    }
    CHECK_NOTES("gone");
    CHECK(first == nil && second == nil && moved_on == other);
  }
}

static __weak id watched;

@interface Watched : NSObject
@end
@implementation Watched
- (void)dealloc {
  note(watched ? "visible" : "nil");
}
@end

TEST(a_weak_reference_is_nil_during_dealloc) {
  @autoreleasepool {
    __attribute__((objc_precise_lifetime)) id object = [Watched new];
    watched = object;
  }
  CHECK_NOTES("nil");
}

@interface Living : NSObject
@property BOOL dying;
@end
@implementation Living
- (void)dealloc {
  _dying = YES;
}
@end

TEST(a_weak_load_never_revives_an_object) {
  __block atomic_bool finished = false;
  run_threads(3, ^(int thread) {
    for (int i = 0; thread == 0 && i < 20000; ++i) {
      __attribute__((objc_precise_lifetime)) id object = [Living new];
      watched = object;
    }
    if (thread == 0) finished = true;
    while (!finished) CHECK(!((Living*)watched).dying);
  });
}

TEST(uncounted_objects_can_be_held_weakly) {
  __weak id cls = [Node class], literal = @"a literal string", tiny = @"tiny";
  CHECK(cls == [Node class] && [literal length] == 16 && [tiny length] == 4);
}

TEST(a_block_can_be_held_weakly) {
  __weak id weak;
  @autoreleasepool {
    Tracked* captured = [Tracked newNamed:"captured"];
    __attribute__((objc_precise_lifetime)) id block = [^{
      return captured;
    } copy];
    weak = block;
    CHECK(weak == block);
  }
  CHECK(weak == nil);
  CHECK_NOTES("captured");
}

TEST(setting_an_ivar_honours_its_ownership) {
  Node* node = [Node new];
  Ivar strong = class_getInstanceVariable([Node class], "strong");
  Ivar weak = class_getInstanceVariable([Node class], "weak");
  Ivar unsafe = class_getInstanceVariable([Node class], "unsafe");
  @autoreleasepool {
    id value = [Tracked newNamed:"value"];
    object_setIvar(node, strong, value);
    object_setIvar(node, weak, value);
    object_setIvar(node, unsafe, value);
    CHECK(object_getIvar(node, weak) == value && object_getIvar(node, strong) == value &&
          node->unsafe == value);
  }
  CHECK_NOTES("");
  object_setIvar(node, strong, nil);
  CHECK_NOTES("value");
  CHECK(node->weak == nil && object_getIvar(node, weak) == nil);
}
