#import "check.h"

#include <objc/objc-arc.h>
#include <pthread.h>

void run_test(void (*test)(void)) {
  @autoreleasepool {
    test();
  }
}

struct Thread {
  pthread_t handle;
  pthread_barrier_t* start;
  void (^body)(int);
  int index;
};

static void* run_thread(void* argument) {
  struct Thread* thread = argument;
  pthread_barrier_wait(thread->start);
  @autoreleasepool {
    thread->body(thread->index);
  }
  return NULL;
}

void run_threads(int count, void (^body)(int)) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, count);
  struct Thread threads[count];
  for (int i = 0; i < count; ++i) {
    threads[i] = (struct Thread){.start = &start, .body = body, .index = i};
    CHECK(pthread_create(&threads[i].handle, NULL, run_thread, &threads[i]) == 0);
  }
  for (int i = 0; i < count; ++i) pthread_join(threads[i].handle, NULL);
  pthread_barrier_destroy(&start);
}

static void call_block(void* block) { ((void (^)(void))block)(); }

bool aborts_saying(const char* text, void (^body)(void)) {
  return call_aborts_saying(text, call_block, body);
}

const char* raised_by(void (^body)(void)) {
  @try {
    body();
  } @catch (NSException* exception) {
    return exception.reason.UTF8String;
  }
  return "";
}

@implementation Tracked
+ (instancetype)newNamed:(const char*)name {
  Tracked* object = [self new];
  object->_name = name;
  return object;
}
- (id)copyWithZone:(NSZone*)zone {
  return [[self class] newNamed:_name ? "copy" : NULL];
}
- (void)dealloc {
  note(_name);
  [super dealloc];
}
@end

// Takes many of the runtime's locks, on enough addresses to meet whichever stripe a caller might hold.
static void use_the_runtime(void) {
  static _Thread_local bool inside;
  if (inside) return;
  inside = true;
  enum { kObjects = 1024 };
  id objects[kObjects];
  for (int i = 0; i < kObjects; ++i) {
    id weak, object = objects[i] = [NSObject new];
    objc_initWeak(&weak, object);
    objc_destroyWeak(&weak);
    @synchronized(object) {
      objc_setAssociatedObject(object, &inside, object, OBJC_ASSOCIATION_ASSIGN);
    }
  }
  for (int i = 0; i < kObjects; ++i) [objects[i] release];
  objc_disposeClassPair(objc_allocateClassPair([NSObject class], "Scratch", 0));
  inside = false;
}

@implementation Reentrant
- (instancetype)retain {
  use_the_runtime();
  return [super retain];
}
- (oneway void)release {
  use_the_runtime();
  [super release];
}
- (id)copyWithZone:(NSZone*)zone {
  use_the_runtime();
  return [super copyWithZone:zone];
}
- (void)dealloc {
  use_the_runtime();
  [super dealloc];
}
@end
