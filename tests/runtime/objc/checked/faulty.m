// Programs with one fault each, which the runtime must not hide from a sanitizer or from Valgrind.
#include <Block.h>
#include <objc/objc-arc.h>
#include <sched.h>

#import "../check.h"

@interface Item : NSObject {
 @public
  long value;
}
@property(nonatomic, retain) id unguarded;
@property(retain) id guarded;
@end
@implementation Item
- (void)count {
  ++value;
}
@end

// On a thread that then ends, so that no register and no stack still points at the object.
static void leak(void (^use)(id)) {
  run_threads(1, ^(int thread) {
    use([Item new]);
  });
}

TEST(leak_of_an_object) {
  leak(^(id object){
  });
}

TEST(leak_after_a_pool) {
  // This thread's pool outlives the search for leaks.
  @autoreleasepool {
    for (int i = 0; i < 100; ++i) [[NSObject new] autorelease];
    [[[Item new] retain] autorelease];
  }
}

TEST(leak_with_a_weak_reference) {
  static id weak;
  leak(^(id object) {
    objc_storeWeak(&weak, object);
  });
}

TEST(leak_with_an_association) {
  static char key;
  leak(^(id object) {
    objc_setAssociatedObject(object, &key, @"value", OBJC_ASSOCIATION_RETAIN);
  });
}

TEST(use_after_free) {
  Item* item = [Item new];
  [item release];
  [item count];
}

TEST(release_after_free) {
  Item* item = [Item new];
  [item release];
  [item release];
}

static void write_past(Class cls) {
  id object = [[cls new] autorelease];
  ((volatile char*)object)[class_getInstanceSize(cls)] = 1;
}

TEST(overflow) { write_past([Item class]); }

TEST(overflow_of_an_aligned_object) {
  Class cls = objc_allocateClassPair([Item class], "Aligned", 0);
  class_addIvar(cls, "aligned", 64, 6, "[64c]");
  objc_registerClassPair(cls);
  write_past(cls);
}

// Runs `body` on two threads, one after the other, but with nothing that orders them.
static void race(void (^body)(Item* shared)) {
  Item* shared = [[Item new] autorelease];
  __block int turn = 0;
  run_threads(2, ^(int thread) {
    while (__atomic_load_n(&turn, __ATOMIC_RELAXED) != thread) sched_yield();
    body(shared);
    __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&turn, __ATOMIC_RELAXED) != 2) sched_yield();
  });
}

TEST(race_in_a_method) {
  race(^(Item* shared) {
    [shared count];
    [shared hash];
  });
}

TEST(race_under_different_locks) {
  race(^(Item* shared) {
    @synchronized([[Item new] autorelease]) {
      [shared count];
    }
  });
}

TEST(race_on_a_nonatomic_property) {
  race(^(Item* shared) {
    shared.unguarded = @"value";
  });
}

TEST(race_beside_the_runtimes_own_locks) {
  race(^(Item* shared) {
    static char key;
    id weak;
    [shared retain];
    [shared guarded];
    objc_getAssociatedObject(shared, &key);
    objc_initWeak(&weak, shared);
    [shared count];
    [shared guarded];
    objc_getAssociatedObject(shared, &key);
    objc_destroyWeak(&weak);
    [shared release];
  });
}
