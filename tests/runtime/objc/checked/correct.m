// Correct programs, of which no sanitizer and no Valgrind may report anything. In those with two threads,
// nothing but the runtime orders one thread's writes before the other's reads.
#include <Block.h>
#include <objc/objc-arc.h>
#include <sched.h>

#import "../check.h"

typedef struct {
  long* pointer;
  long padding[4];
} Wide;

@interface Cell : NSObject {
 @public
  long first, second;
}
@property(retain) id strong;
@property Wide wide;
@end

static long shared;

@implementation Cell
- (long)answer {
  return 0;
}
- (void)dealloc {
  [_strong release];
  [super dealloc];
}
@end

// Takes the runtime's slow paths.
@interface CountedCell : Cell
@end
@implementation CountedCell
- (instancetype)retain {
  return [super retain];
}
@end

static Cell* new_cell(Class cls) {
  Cell* cell = [cls new];
  cell->first = 1;
  return cell;
}

// Runs `give` on one thread and then `take` on another. The flag between them is relaxed, and so orders
// nothing for ThreadSanitizer.
static void hand_over(void (^give)(void), void (^take)(void)) {
  __block int given = 0;
  run_threads(2, ^(int thread) {
    if (thread == 0) {
      give();
      __atomic_store_n(&given, 1, __ATOMIC_RELAXED);
    } else {
      while (!__atomic_load_n(&given, __ATOMIC_RELAXED)) sched_yield();
      take();
    }
  });
}
#define HAND_OVER(give, ...) \
  hand_over(                 \
      ^{                     \
        give;                \
      },                     \
      ^{                     \
        __VA_ARGS__;         \
      })

static long read_shared(id self, SEL _cmd) { return shared; }
static long send(id object, SEL selector) { return ((long (*)(id, SEL))objc_msgSend)(object, selector); }

// A cell whose class has been used, so that its first use orders nothing later.
static Cell* warm_cell(void) {
  [[CountedCell new] release];
  Cell* cell = [[Cell new] autorelease];
  [cell answer];
  return cell;
}

TEST(synchronized_orders_its_bodies) {
  for (int i = 0; i < 3; ++i) {
    id lock = (id[]){warm_cell(), [Cell class], @"tiny"}[i];
    run_threads(3, ^(int thread) {
      for (int round = 0; round < 100; ++round) {
        @synchronized(lock) {
          ++shared;
        }
      }
    });
  }
  CHECK(shared == 900);
}

// Clang hides all that +initialize and -dealloc do from ThreadSanitizer, but not if they are C functions.
static long set_by_initialize;
static void initialize_lazy(Class self, SEL _cmd) {
  if (self == objc_getClass("Lazy")) set_by_initialize = 1;
}
static void deallocate_cell(Cell* self, SEL _cmd) {
  CHECK(self->first + self->second == 4);
  object_dispose(self);
}

@interface Lazy : NSObject
@end
@implementation Lazy
+ (void)load {
  class_addMethod(object_getClass(self), @selector(initialize), (IMP)initialize_lazy, "v@:");
}
+ (long)value {
  return set_by_initialize;
}
+ (long)directValue __attribute__((objc_direct)) {
  return set_by_initialize;
}
@end

@interface LazyChild : Lazy
@end
@implementation LazyChild
@end

TEST(initialize_comes_before_a_send) { HAND_OVER([Lazy value];[Lazy value], CHECK([Lazy value] == 1)); }
TEST(initialize_comes_before_a_direct_call) { HAND_OVER([Lazy value], CHECK([Lazy directValue] == 1)); }
TEST(initialize_comes_before_a_subclass) { HAND_OVER([Lazy value], CHECK([LazyChild value] == 1)); }
TEST(initialize_comes_before_alloc) {
  HAND_OVER([Lazy value], id object = [Lazy alloc]; CHECK(set_by_initialize == 1);[object release]);
}

TEST(every_release_comes_before_dealloc) {
  [CountedCell self];
  class_replaceMethod([Cell class], @selector(dealloc), (IMP)deallocate_cell, "v@:");
  for (int i = 0; i < 2; ++i) {
    Cell* cell = [new_cell(i ? [Cell class] : [CountedCell class]) retain];
    HAND_OVER(cell->first = 2;[cell release], cell -> second = 2;[cell autorelease]);
  }
}

TEST(a_weak_reference_publishes_its_object) {
  static id weak, owned;
  warm_cell();
  for (int i = 0; i < 2; ++i) {
    HAND_OVER(objc_storeWeak(&weak, owned = new_cell(i ? [Cell class] : [CountedCell class])),
              CHECK(((Cell*)objc_loadWeak(&weak))->first == 1));
    [owned release];
  }
}

TEST(a_weak_load_that_loses_its_object_is_ordered_after_the_next_store) {
  static id weak;
  warm_cell();
  run_threads(2, ^(int thread) {
    for (int i = 0; i < 5000; ++i) {
      Cell* cell = thread == 0 ? new_cell([Cell class]) : objc_loadWeakRetained(&weak);
      if (thread == 0) objc_storeWeak(&weak, cell);
      CHECK(cell == nil || cell->first == 1);
      [cell release];
    }
  });
}

TEST(an_atomic_property_publishes_its_value) {
  Cell* holder = warm_cell();
  run_threads(3, ^(int thread) {
    for (int i = 0; i < 100; ++i) {
      @autoreleasepool {
        holder.strong = [new_cell(i % 2 ? [Cell class] : [CountedCell class]) autorelease];
        CHECK(((Cell*)holder.strong)->first == 1);
      }
    }
  });
  HAND_OVER(shared = 1; holder.wide = (Wide){&shared}, CHECK(*holder.wide.pointer == 1));
}

TEST(an_association_publishes_its_value) {
  static char keys[40];
  for (int i = 0; i < 3; ++i) {
    id owner = (id[]){warm_cell(), [Cell class], @"tiny"}[i];
    run_threads(3, ^(int thread) {
      for (size_t key = 0; key < sizeof keys; ++key) {
        @autoreleasepool {
          Cell* value = [new_cell(key % 2 ? [Cell class] : [CountedCell class]) autorelease];
          objc_setAssociatedObject(owner, keys + key, value, OBJC_ASSOCIATION_RETAIN);
          CHECK(((Cell*)objc_getAssociatedObject(owner, keys + key))->first == 1);
        }
      }
    });
  }
}

TEST(threads_share_the_side_tables) {
  warm_cell();
  run_threads(3, ^(int thread) {
    enum { kCount = 600 };
    id objects[kCount], weak[kCount];
    for (int i = 0; i < kCount; ++i) {
      objc_initWeak(&weak[i], objects[i] = [Cell new]);
      objc_setAssociatedObject(objects[i], &shared, objects[i], OBJC_ASSOCIATION_ASSIGN);
    }
    for (int i = 0; i < kCount; ++i) [objects[i] release];
    for (int i = 0; i < kCount; ++i) CHECK(objc_loadWeak(&weak[i]) == nil);
  });
}

TEST(the_last_user_frees_a_block_and_its_variables) {
  void (^block)(int);
  {
    __block Wide variable = {};
    block = Block_copy(^(int thread) {
      variable.padding[thread] = 1;
    });
  }
  Block_copy(block);
  HAND_OVER(block(0); Block_release(block), block(1); Block_release(block));
}

TEST(a_change_to_methods_comes_before_their_calls) {
  Cell* cell = warm_cell();
  SEL added = @selector(added), answer = @selector(answer);
  HAND_OVER(shared = 1; class_addMethod([Cell class], added, (IMP)read_shared, "q@:");
            send(cell, added), CHECK(send(cell, added) == 1));
  Method method = class_getInstanceMethod([Cell class], answer);
  HAND_OVER(shared = 2; method_setImplementation(method, (IMP)read_shared), CHECK([cell answer] == 2));
  HAND_OVER(shared = 3; method_setImplementation(method, (IMP)read_shared),
                        CHECK(((long (*)(id, SEL))method_getImplementation(method))(cell, answer) == 3));
  hand_over(
      ^{
        const long captured = shared + 1;
        IMP block = imp_implementationWithBlock(^(id self) {
          return captured;
        });
        class_replaceMethod([Cell class], answer, block, "q@:");
      },
      ^{
        CHECK([cell answer] == 4);
      });
}

TEST(what_is_registered_can_be_found_by_name) {
  warm_cell();
  HAND_OVER(shared = 1; objc_registerClassPair(objc_allocateClassPair([Cell class], "Made", 0)),
                        CHECK_TEXT(class_getName(objc_getClass("Made")), "Made");
            CHECK(shared == 1));
  HAND_OVER(objc_registerProtocol(objc_allocateProtocol("Made")),
            CHECK_TEXT(protocol_getName(objc_getProtocol("Made")), "Made"));
  HAND_OVER(sel_registerName("made"), CHECK_TEXT(sel_getName(sel_registerName("made")), "made"));
}

// Large tables, method indexes and retired tables are all reached only from the runtime's own regions.
TEST(threads_build_and_use_large_classes) {
  static id kept[3];
  run_threads(3, ^(int thread) {
    char name[32];
    snprintf(name, sizeof name, "Large%d", thread);
    Class cls = objc_allocateClassPair([Cell class], name, thread * 2000);
    class_addIvar(cls, "aligned", 8, 4 + thread, "q");
    class_addProperty(cls, name, &(objc_property_attribute_t){"T", "q"}, 1);
    objc_registerClassPair(cls);
    kept[thread] = [cls new];
    for (int i = 0; i < 300; ++i) {
      snprintf(name, sizeof name, "method%d", i);
      class_addMethod(i % 2 ? cls : [Cell class], sel_registerName(name), (IMP)read_shared, "q@:");
      CHECK(send(kept[thread], sel_registerName(name)) == 0);
    }
    object_addMethod_np(kept[thread], @selector(own), (IMP)read_shared, "q@:");
  });
}

// Enough of them that some need padding to keep their header within a page.
TEST(objects_that_are_still_referred_to_are_not_lost) {
  static id volatile kept[2000];
  for (int i = 0; i < 2000; ++i) kept[i] = class_createInstance([Cell class], i % 7 * 16);
  CHECK(kept[0] != kept[1999]);
}

TEST(an_object_needs_no_header) {
  warm_cell();
  struct {
    _Alignas(16) long uninitialised[2];
    Class isa;
  } on_stack;
  Class* on_heap = malloc(sizeof(Class));
  *on_heap = on_stack.isa = [NSObject class];
  for (int i = 0; i < 2; ++i) {
    id object = i ? (id)on_heap : (id)&on_stack.isa;
    objc_setAssociatedObject(object, &shared, @"value", OBJC_ASSOCIATION_RETAIN);
    CHECK(objc_getAssociatedObject(object, &shared) != nil);
    objc_removeAssociatedObjects(object);
  }
  free(on_heap);
}

static void throw_through_buffers(int depth) {
  char buffer[100];
  snprintf(buffer, sizeof buffer, "%d", depth);
  @try {
    if (depth == 0) [[[NSObject new] autorelease] copy];
    throw_through_buffers(depth - 1);
  } @finally {
    CHECK(atoi(buffer) == depth);
  }
}

TEST(exceptions_leave_the_stack_usable) {
  run_threads(2, ^(int thread) {
    for (int depth = 0; depth < 5; ++depth) CHECK_RAISES("unrecognized", throw_through_buffers(depth));
  });
}
