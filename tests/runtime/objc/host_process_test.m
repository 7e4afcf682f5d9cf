// What the runtime costs the process that it runs in: wake-ups, stack, memory, and what a fork leaves behind.
#define _GNU_SOURCE
#include <impel/statistics.h>
#include <malloc.h>
#include <objc/objc-arc.h>
#include <objc/objc-sync.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#import "check.h"

static long sleeps_of_this_thread(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
  return usage.ru_nvcsw;
}

// If each exit woke every waiter, they would sleep kThreads / 2 times each.
TEST(an_exit_from_a_monitor_wakes_one_waiter) {
  enum { kThreads = 128 };
  static atomic_long arrived, sleeps;
  id lock = [[NSObject new] autorelease];
  run_threads(kThreads, ^(int thread) {
    ++arrived;
    const long before = sleeps_of_this_thread();
    @synchronized(lock) {
      sleeps += sleeps_of_this_thread() - before;
      do usleep(1000);
      while (arrived < kThreads);
    }
  });
  CHECK(sleeps < 12 * kThreads);
}

// More locks than stripes, nested, so that monitors share stripes and are held and awaited in both places.
TEST(contended_monitors_exclude_and_lose_no_waiter) {
  enum { kLocks = 600, kThreads = 6, kRounds = 60 };
  static id locks[kLocks];
  static long counts[kLocks];
  for (int i = 0; i < kLocks; ++i) locks[i] = [[NSObject new] autorelease];
  run_threads(kThreads, ^(int thread) {
    for (int round = 0; round < kRounds; ++round) {
      for (int i = thread % 3; i < kLocks; i += 3) {
        objc_sync_enter(locks[i]);
        @synchronized(locks[i]) {
          ++counts[i];
        }
        if (i % 150 == round) sched_yield();
        // Each thread holds its last 50 locks.
        if (i >= 150) CHECK(objc_sync_exit(locks[i - 150]) == OBJC_SYNC_SUCCESS);
      }
      for (int i = kLocks - 150 + thread % 3; i < kLocks; i += 3) objc_sync_exit(locks[i]);
    }
  });
  for (int i = 0; i < kLocks; ++i) CHECK(counts[i] == kThreads / 3 * kRounds);
}

static uint64_t misses_so_far(void) {
  struct impel_statistics statistics;
  impel_get_statistics(&statistics, sizeof statistics);
  return statistics.misses;
}

static atomic_int initializations, may_finish;

@interface SlowToInitialize : NSObject
@end
@implementation SlowToInitialize
+ (void)initialize {
  if (self != [SlowToInitialize class]) return;
  @synchronized(self) {
    ++initializations;
    while (!may_finish) usleep(1000);
  }
}
@end

@interface SlowToInitializeChild : SlowToInitialize
@end
@implementation SlowToInitializeChild
@end

TEST(a_child_forked_during_initialize_caches_the_class) {
  run_threads(3, ^(int thread) {
    // One of these two runs the method, and the other waits for it.
    if (thread != 0) return (void)[SlowToInitialize hash];
    while (initializations == 0) usleep(1000);
    const pid_t child = fork();
    if (child == 0) {
      const uint64_t before = misses_so_far();
      for (int i = 0; i < 1000; ++i) {
        @synchronized([SlowToInitialize self]) {
          [SlowToInitializeChild hash];
        }
      }
      _exit(misses_so_far() - before > 10 || initializations != 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    may_finish = 1;
    CHECK(status == 0);
  });
}

enum { kChain = 20000, kOverrider = 7000 };
static Class chain[kChain];
static int initialized;

static void initialize_upper(Class self, SEL _cmd) {
  CHECK(initialized < kOverrider && self == chain[initialized++]);
}
static void initialize_lower(Class self, SEL _cmd) {
  CHECK(initialized >= kOverrider && self == chain[initialized++]);
}
static void* message_deepest(void* unused) { return [chain[kChain - 1] self]; }

TEST(a_deep_chain_is_initialized_in_order_on_a_small_stack) {
  for (int i = 0; i < kChain; ++i) {
    char name[32];
    snprintf(name, sizeof name, "Link%d", i);
    chain[i] = objc_allocateClassPair(i == 0 ? [NSObject class] : chain[i - 1], name, 0);
    if (i == 0 || i == kOverrider) {
      class_addMethod(object_getClass(chain[i]), @selector(initialize),
                      (IMP)(i == 0 ? initialize_upper : initialize_lower), "v@:");
    }
    objc_registerClassPair(chain[i]);
  }
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  pthread_t thread;
  CHECK(pthread_create(&thread, &small, message_deepest, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(initialized == kChain);
}

static void note_replacement(Class self, SEL _cmd) { note(class_getName(self)); }

@interface AboveReplacer : NSObject
@end
@interface Replacer : AboveReplacer
@end
@interface BelowReplacer : Replacer
@end
@implementation AboveReplacer
@end
@implementation Replacer
+ (void)initialize {
  note("original");
  class_replaceMethod(object_getClass(self), _cmd, (IMP)note_replacement, "v@:");
}
@end
@implementation BelowReplacer
@end

TEST(a_subclass_inherits_the_initialize_that_its_superclass_has_by_then) {
  [BelowReplacer self];
  CHECK_NOTES("original BelowReplacer");
}

static bool is_mapped(IMP implementation) {
  const uintptr_t page = getpagesize();
  return msync((void*)((uintptr_t)implementation & -page), page, MS_ASYNC) == 0;
}

TEST(removed_blocks_give_their_pages_back) {
  enum { kBlocks = 20000 };
  static IMP implementations[kBlocks];
  for (long i = 0; i < kBlocks; ++i) {
    implementations[i] = imp_implementationWithBlock(^(id self) {
      return i;
    });
  }
  for (int i = 0; i < kBlocks - 1; ++i) CHECK(imp_removeBlock(implementations[i]));
  int mapped = 0;
  for (int i = 0; i < kBlocks; i += 100) mapped += is_mapped(implementations[i]);
  CHECK(mapped < kBlocks / 100 / 3);
  CHECK(!imp_removeBlock(implementations[0]) && imp_getBlock(implementations[0]) == nil);
  CHECK(((long (*)(id, SEL))implementations[kBlocks - 1])(nil, NULL) == kBlocks - 1);
}

// A sanitizer's allocator does not answer mallinfo2().
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
static size_t heap_in_use(void) {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(pools_monitors_and_associations_give_their_memory_back) {
  enum { kObjects = 200000 };
  static id objects[kObjects];
  const size_t before = heap_in_use();
  @autoreleasepool {
    for (int i = 0; i < kObjects; ++i) {
      objc_sync_enter(objects[i] = [[NSObject new] autorelease]);
      objc_setAssociatedObject(objects[i], objects, @"value", OBJC_ASSOCIATION_RETAIN);
    }
    CHECK(heap_in_use() > before + 64 * kObjects);
    for (int i = 0; i < kObjects; ++i) objc_sync_exit(objects[i]);
  }
  CHECK(heap_in_use() < before + (768 << 10));
}
#endif
