// What holds for the whole runtime: forks, signals, null arguments and scale.
#import "check.h"

#include <Block.h>
#include <objc/encoding.h>
#include <objc/objc-arc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

@interface Busy : NSObject
@property(retain) id value;
@end
@implementation Busy
@end

static long echo(id self, SEL selector, long value) { return value; }

static SEL numbered_selector(const char* stem, int number) {
  char name[64];
  snprintf(name, sizeof name, "%s%d:", stem, number);
  return sel_registerName(name);
}

// Goes through every part of the runtime that has a lock, and checks what it gets.
static void work(Busy* shared, const char* class_name, int round) {
  @autoreleasepool {
    Class cls = objc_allocateClassPair([Busy class], class_name, 0);
    objc_registerClassPair(cls);
    SEL selector = numbered_selector(class_name, round);
    IMP method = imp_implementationWithBlock(^(id self, long value) {
      return value + round;
    });
    class_addMethod(cls, selector, method, "q@:q");
    class_addProtocol(cls, objc_getProtocol("NSCopying"));
    id object = [cls new], weak;
    CHECK(((__typeof__(&echo))(void*)objc_msgSend)(object, selector, 1) == round + 1);
    objc_initWeak(&weak, object);
    @synchronized(object) {
      objc_setAssociatedObject(object, &weak, shared, OBJC_ASSOCIATION_RETAIN);
    }
    shared.value = @"tiny";
    CHECK(shared.value != nil && objc_getAssociatedObject(object, &weak) == shared);
    [object release];
    CHECK(objc_loadWeakRetained(&weak) == nil);
    objc_destroyWeak(&weak);
    objc_disposeClassPair(cls);
    CHECK(imp_removeBlock(method));
  }
}

// The sanitizers' own allocators are not safe across a fork.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
TEST(a_forked_child_can_use_the_runtime) {
  Busy* shared = [[Busy new] autorelease];
  work(shared, "Warm", 0);
  __block atomic_bool finished = false;
  run_threads(3, ^(int thread) {
    for (int round = 0; thread > 0 && !finished; ++round)
      work(shared, thread == 1 ? "One" : "Two", round % 1000);
    for (int round = 0; thread == 0 && round < 40; ++round) {
      const pid_t child = fork();
      if (child == 0) {
        alarm(120);
        work(shared, "Child", round);
        _exit(0);
      }
      int status;
      CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    finished = true;
  });
}
#endif

static atomic_int signals;
static void count_signal(int number) { ++signals; }

TEST(signals_disturb_nothing) {
  Busy* shared = [[Busy new] autorelease];
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &timer) == 0);
  timer_settime(timer, 0, &(struct itimerspec){{0, 200000}, {0, 200000}}, NULL);
  for (int round = 0; signals < 500; ++round) {
    work(shared, "Interrupted", round % 1000);
    for (int i = 0; i < 1000; ++i) CHECK([shared self] == shared);
  }
  timer_delete(timer);
}

TEST(null_arguments_give_null_results) {
  unsigned count = 1;
  SEL init = @selector(init);
  CHECK(!objc_getClass(NULL) && !objc_lookUpClass(NULL) && !objc_getMetaClass(NULL) &&
        !objc_getProtocol(NULL));
  CHECK(!object_getClass(nil) && !object_setClass(nil, Nil) && !object_dispose(nil) &&
        !object_getIvar(nil, NULL));
  CHECK(!class_getSuperclass(Nil) && !class_isMetaClass(Nil) && !class_getInstanceSize(Nil));
  CHECK(!class_createInstance(Nil, 0) && !class_respondsToSelector(Nil, init) && !class_getVersion(Nil));
  CHECK(!class_getInstanceMethod(Nil, init) && !class_getClassMethod([Busy class], NULL));
  CHECK(!class_getMethodImplementation(Nil, init) && !class_addMethod(Nil, init, objc_msgSend, ""));
  CHECK(!class_getInstanceVariable(Nil, "a") && !class_getInstanceVariable([Busy class], NULL));
  CHECK(!class_getProperty(Nil, "a") && !class_getProperty([Busy class], NULL) &&
        !class_addIvar(Nil, "a", 1, 0, "c"));
  CHECK(!class_addProperty(Nil, "a", NULL, 0) && !class_addProperty([Busy class], NULL, NULL, 0));
  CHECK(!class_conformsToProtocol(Nil, nil) && !class_addProtocol([Busy class], nil));
  CHECK(!class_copyMethodList(Nil, &count) && count++ == 0 && !class_copyIvarList(Nil, &count) &&
        count++ == 0);
  CHECK(!class_copyPropertyList(Nil, &count) && count++ == 0 && !class_copyProtocolList(Nil, &count) &&
        !count);
  CHECK(!method_getName(NULL) && !method_getImplementation(NULL) && !method_getTypeEncoding(NULL));
  CHECK(!method_getNumberOfArguments(NULL) && !method_copyReturnType(NULL) &&
        !method_setImplementation(NULL, NULL));
  CHECK(!ivar_getName(NULL) && !ivar_getOffset(NULL) && !ivar_getTypeEncoding(NULL));
  CHECK(!property_getName(NULL) && !property_getAttributes(NULL) && !property_copyAttributeList(NULL, NULL));
  CHECK(!protocol_getName(nil) && !protocol_conformsToProtocol(nil, nil) &&
        !protocol_getProperty(nil, "a", 1, 1));
  CHECK(!protocol_getMethodDescription(nil, init, YES, YES).name && !objc_allocateProtocol(NULL));
  CHECK(!sel_registerName(NULL) && !objc_getAssociatedObject(nil, "") && !objc_retain(nil) &&
        !objc_autorelease(nil));
  CHECK(!_Block_copy(NULL) && !imp_implementationWithBlock(nil) && !imp_getBlock(NULL) &&
        !objc_sizeof_type(NULL));
  CHECK_TEXT(class_getName(Nil), "nil");
  objc_release(nil);
  objc_removeAssociatedObjects(nil);
  objc_registerProtocol(nil);
  method_exchangeImplementations(NULL, NULL);
  object_setIvar(nil, NULL, nil);
}

// Work that grew with the square of these counts would not finish in the time allowed.
enum { kMany = 200000 };

TEST(a_class_can_have_very_many_methods) {
  Busy* object = [[Busy new] autorelease];
  for (int i = 0; i < kMany; ++i) {
    SEL selector = numbered_selector("many", i);
    CHECK(class_addMethod([Busy class], selector, (IMP)(void*)echo, "q@:q"));
    CHECK(((__typeof__(&echo))(void*)objc_msgSend)(object, selector, i) == i);
  }
}

TEST(there_can_be_very_many_classes) {
  for (int i = 0; i < kMany / 2; ++i) {
    const char* name = sel_getName(numbered_selector("Many", i));
    Class cls = objc_allocateClassPair([Busy class], name, 0);
    objc_registerClassPair(cls);
    CHECK([objc_getClass(name) self] == cls);
  }
}
