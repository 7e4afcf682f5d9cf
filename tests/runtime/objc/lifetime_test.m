// Counts, pools, @synchronized and property accessors, without ARC.
#import "check.h"

#include <objc/objc-arc.h>
#include <objc/objc-sync.h>
#include <pthread.h>

TEST(the_last_release_destroys) {
  Class classes[] = {[Tracked class], [Reentrant class]};
  for (int i = 0; i < 2; ++i) {
    id object = [[classes[i] newNamed:"gone"] retain];
    CHECK([object retainCount] == 2);
    [object release];
    CHECK_NOTES("");
    @autoreleasepool {
      [object autorelease];
    }
    CHECK_NOTES("gone");
  }
}

TEST(weak_references_cannot_be_deleted_before_the_last_release) {
  id object = [NSObject new], weak;
  objc_initWeak(&weak, object);
  CHECK(!objc_delete_weak_refs(object) && weak != object && objc_loadWeakRetained(&weak) == object);
  [object release];
  CHECK(objc_release_fast_no_destroy_np(object) && !objc_loadWeak(&weak) && objc_delete_weak_refs(object));
  [object dealloc];
}

TEST(a_weak_variable_may_be_moved_or_abandoned) {
  id object = [NSObject new], first, moved;
  objc_initWeak(&first, object);
  moved = first;
  first = @"other data";
  CHECK(objc_loadWeakRetained(&moved) == object);
  [object release];
  [object release];
  CHECK([first length] == 10 && objc_loadWeak(&moved) == nil && moved == nil);
}

TEST(a_dead_weak_reference_never_finds_a_later_object) {
  enum { kCount = 5000 };
  static id weak[kCount];
  for (int i = 0; i < kCount; ++i) {
    id object = [NSObject new];
    objc_initWeak(&weak[i], object);
    for (int earlier = i - 1; earlier >= 0 && earlier > i - 20; --earlier)
      CHECK(!objc_loadWeak(&weak[earlier]));
    [object release];
  }
}

TEST(a_weak_variable_that_always_has_a_live_object_never_reads_nil) {
  static id weak;
  __block id current = [NSObject new];
  __block _Atomic bool finished = false;
  objc_initWeak(&weak, current);
  run_threads(3, ^(int thread) {
    for (int i = 0; thread == 0 && i < 100000; ++i) {
      id old = current;
      objc_storeWeak(&weak, current = [NSObject new]);
      [old release];
    }
    if (thread == 0) finished = true;
    while (!finished) {
      id seen = objc_loadWeakRetained(&weak);
      CHECK(seen != nil);
      [seen release];
    }
  });
  [current release];
}

TEST(counts_survive_contention) {
  id object = [[NSObject new] autorelease];
  run_threads(4, ^(int thread) {
    for (int i = 0; i < 20000; ++i) [object retain];
    for (int i = 0; i < 20000; ++i) [object release];
  });
  CHECK([object retainCount] == 1);
}

@interface Parting : NSObject
@end
@implementation Parting
- (void)dealloc {
  [[Tracked newNamed:"late"] autorelease];
  [[self retain] release];
  [super dealloc];
}
@end

TEST(pools_nest_and_drain_newest_first) {
  void* outer = objc_autoreleasePoolPush();
  [[Tracked newNamed:"first"] autorelease];
  @autoreleasepool {
    [[Parting new] autorelease];
    for (int i = 0; i < 5000; ++i) [[NSObject new] autorelease];
  }
  CHECK_NOTES("late");
  objc_autoreleasePoolPush();
  [[Tracked newNamed:"second"] autorelease];
  objc_autoreleasePoolPop(outer);
  CHECK_NOTES("second first");
}

static void* autorelease_with_no_pool(void* unused) { return [[Tracked newNamed:"orphan"] autorelease]; }

TEST(a_threads_pool_drains_when_it_ends) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, autorelease_with_no_pool, NULL) == 0 &&
        pthread_join(thread, NULL) == 0);
  CHECK_NOTES("orphan");
}

TEST(synchronized_excludes_and_is_recursive) {
  id lock = [[NSObject new] autorelease];
  __block long total = 0;
  run_threads(4, ^(int thread) {
    for (int i = 0; i < 5000; ++i) {
      @synchronized(lock) {
        @synchronized(lock) {
          ++total;
        }
        ++total;
      }
    }
  });
  CHECK(total == 40000);
}

// So many that they share stripes. Each thread holds its own throughout, and none may wait for another's.
TEST(synchronized_holds_many_objects_at_once) {
  enum { kThreads = 4, kEach = 600 };
  static id own[kThreads][kEach];
  static _Atomic int holding;
  id shared = [[NSObject new] autorelease];
  __block long total = 0;
  run_threads(kThreads, ^(int thread) {
    for (int i = 0; i < kEach; ++i) {
      objc_sync_enter(own[thread][i] = [NSObject new]);
      @synchronized(shared) {
        ++total;
      }
    }
    for (++holding; holding < kThreads;) sched_yield();
    for (int i = 0; i < kEach; ++i) {
      CHECK(objc_sync_exit(own[(thread + 1) % kThreads][i]) == OBJC_SYNC_NOT_OWNING_THREAD_ERROR);
      CHECK(objc_sync_exit(own[thread][i]) == OBJC_SYNC_SUCCESS);
      CHECK(objc_sync_exit(own[thread][i]) == OBJC_SYNC_NOT_OWNING_THREAD_ERROR);
      @synchronized(shared) {
        ++total;
      }
    }
  });
  CHECK(total == 2 * kThreads * kEach);
}

TEST(synchronized_leaves_nothing_behind) {
  id lock = [[NSObject new] autorelease], nothing = nil;
  CHECK_RAISES("unrecognized", @synchronized(lock) { [lock copy]; });
  CHECK(objc_sync_exit(lock) == OBJC_SYNC_NOT_OWNING_THREAD_ERROR && *(Class*)lock == [NSObject class]);
  run_threads(1, ^(int thread) {
    @synchronized(lock) {
      @synchronized(nothing) {
        note("entered");
      }
    }
  });
  CHECK_NOTES("entered");
}

typedef struct {
  long a, b, c, d;
} Quad;

@interface Holder : NSObject
@property(retain) id atomic;
@property(copy) id atomicCopy;
@property(nonatomic, retain) id plain;
@property(nonatomic, copy) id plainCopy;
@property Quad quad;
@end
@implementation Holder
@end

TEST(setters_retain_or_copy) {
  Holder* holder = [[Holder new] autorelease];
  id value = [Reentrant newNamed:"value"];
  @autoreleasepool {
    holder.atomic = holder.plain = value;
    holder.atomicCopy = value;
    holder.plainCopy = value;
    [value release];
    holder.plain = holder.plain;
    holder.atomic = holder.atomic;
    CHECK(holder.atomic == value && holder.plain == value && holder.atomicCopy != value);
  }
  holder.atomicCopy = nil;
  holder.plainCopy = nil;
  holder.plain = nil;
  CHECK_NOTES("copy copy");
  holder.atomic = nil;
  CHECK_NOTES("value");
}

// Its -retain replaces the value that is being read.
@interface Saboteur : Tracked
@property(assign) Holder* holder;
@end
@implementation Saboteur
- (instancetype)retain {
  _holder.atomic = nil;
  return [super retain];
}
@end

TEST(an_atomic_getter_retains_outside_its_lock) {
  Holder* holder = [[Holder new] autorelease];
  Saboteur* value = [Saboteur newNamed:"value"];
  holder.atomic = value;
  [value release];
  value.holder = holder;
  @autoreleasepool {
    CHECK(holder.atomic == value && holder.atomic == nil);
    CHECK_NOTES("");
  }
  CHECK_NOTES("value");
}

@interface OwnCounter : NSObject
@end
@implementation OwnCounter
- (instancetype)retain {
  return [super retain];
}
@end

TEST(atomic_properties_are_never_torn) {
  Holder* holder = [[Holder new] autorelease];
  run_threads(4, ^(int thread) {
    for (long i = 0; i < 10000; ++i) {
      @autoreleasepool {
        holder.atomic = [[i % 2 ? [OwnCounter class] : [NSObject class] new] autorelease];
        holder.quad = (Quad){i, i, i, i};
      }
      @autoreleasepool {
        const Quad quad = holder.quad;
        CHECK([holder.atomic retainCount] > 0 && quad.a == quad.d);
      }
    }
  });
  holder.atomic = nil;
}
