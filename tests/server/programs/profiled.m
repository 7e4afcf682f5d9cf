// A program to profile, for either ABI. Without an argument it has three faults: a linear search, a proxy
// that forwards every call, and a leak.
#include <objc/message.h>
#include <objc/runtime.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef LOOKUPS
#define LOOKUPS 50
#endif
enum { kItems = 200, kCalls = 700, kLeaks = 300 };

extern IMP (*__objc_msg_forward2)(
    id, SEL);  // NOLINT(readability-redundant-declaration): only GCC's headers have it

__attribute__((objc_root_class))
@interface Root {
  Class isa;
}
@end
@implementation Root
+ (id)new {
  return class_createInstance(self, 0);
}
- (void)free {
  object_dispose(self);
}
@end

@interface Item : Root
@end
@implementation Item
- (BOOL)isWanted {
  return NO;
}
@end

@interface Directory : Root
@end
@implementation Directory
- (void)find:(Item*)item {
  for (int index = 0; index < kItems; ++index) [item isWanted];
}
@end

static void do_nothing(__attribute__((unused)) id receiver, __attribute__((unused)) SEL selector) {}

static IMP forward(__attribute__((unused)) id receiver, __attribute__((unused)) SEL selector) {
  return (IMP)(void*)do_nothing;
}

@interface Proxy : Root
@end
@interface Proxy (Unimplemented)
- (void)work;
- (void)late;
@end
@implementation Proxy
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  return sel_isEqual(selector, @selector(late)) &&
         class_addMethod(self, selector, (IMP)(void*)do_nothing, "v@:");
}
@end

@interface Receipt : Root
@end
@implementation Receipt
@end

static id kept[kLeaks];  // so that a leak checker lets them be

@interface Till : Root
@end
@implementation Till
- (void)sell:(int)index {
  kept[index] = [Receipt new];
}
@end

// Its objects come from calloc, so the runtime never hears of them.
__attribute__((objc_root_class))
@interface Apart {
  Class isa;
}
@end
@implementation Apart
+ (id)alloc {
  Class* object = calloc(1, sizeof(Class));
  *object = self;
  return (id)object;
}
- (void)dealloc {
  free(self);
}
@end

@interface Further : Apart
@end
@implementation Further
- (void)dealloc {
  [super dealloc];
}
@end

typedef struct {
  long words[4];
} Large;

@interface Adder : Root
@end
@implementation Adder
- (long)add:(long)a to:(long)b and:(long)c with:(long)d plus:(double)e {
  return a + 10 * b + 100 * c + 1000 * d + (long)e;
}
- (Large)largeOf:(long)a and:(long)b with:(long)c {
  return (Large){{a, b, c, 4}};
}
@end

static void show_faults(void) {
  __objc_msg_forward2 = forward;
  id item = [Item new], directory = [Directory new], proxy = [Proxy new], till = [Till new];
  for (int count = 0; count < LOOKUPS; ++count) [directory find:item];
  for (int count = 0; count < kCalls; ++count) [proxy work];
  for (int count = 0; count < 3; ++count) [proxy late];
  for (int index = 0; index < kLeaks; ++index) [till sell:index];
  for (id* each = (id[]){item, directory, proxy, till, nil}; *each != nil; ++each) [*each free];
}

// Enough sends for some to be timed, which takes another path.
static void check_arguments(void) {
  Adder* adder = [Adder new];
  for (long count = 0; count < 5000; ++count) {
    const Large large = [adder largeOf:count and:2 with:3];
    if ([adder add:count to:2 and:3 with:4 plus:50000.0] != count + 54320) abort();
    if (large.words[0] != count || large.words[1] != 2 || large.words[2] != 3) abort();
  }
  [adder free];
}

// Each class is likely to get the address of an earlier one.
static void churn_classes(int classes) {
  for (int index = 0; index < classes; ++index) {
    char name[32];
    snprintf(name, sizeof name, "Brief%d", index);
    Class cls = objc_allocateClassPair(objc_getClass("Item"), name, 0);
    objc_registerClassPair(cls);
    id item = [cls new];
    [item isWanted];
    [item free];
    objc_disposeClassPair(cls);
  }
}

static void send_many_messages(int selectors) {
  __objc_msg_forward2 = forward;
  id item = [Item new];
  for (int index = 0; index < selectors; ++index) {
    char name[32];
    snprintf(name, sizeof name, "m%d", index);
    objc_msg_lookup(item, sel_registerName(name));
  }
  [item free];
}

static void free_in_child(void) {
  for (int index = 0; index < kLeaks; ++index) kept[index] = [Receipt new];
  if (fork() == 0) {
    for (int index = 0; index < kLeaks; ++index) [kept[index] free];
    [[Receipt new] free];
    _exit(0);
  }
  wait(NULL);
}

// As GNUstep Base does, it gives a class to memory on the stack and to memory from the heap.
static void* set_classes(void* place) {
  Class on_stack[4] = {Nil};
  object_setClass((id)&on_stack[2], objc_getClass("Item"));
  *(id*)place = (id)((Class*)calloc(4, sizeof(Class)) + 2);
  object_setClass(*(id*)place, objc_getClass("Receipt"));
  return NULL;
}

static void set_classes_on_two_threads(void) {
  [[Item new] free];
  [[Receipt new] free];
  pthread_t thread;
  set_classes(&kept[0]);
  if (pthread_create(&thread, NULL, set_classes, &kept[1]) != 0) abort();
  pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "arguments") == 0) {
    check_arguments();
  } else if (strcmp(mode, "churn") == 0) {
    churn_classes(1000);
  } else if (strcmp(mode, "crowd") == 0) {
    send_many_messages(140000);
  } else if (strcmp(mode, "stack") == 0) {
    set_classes_on_two_threads();
  } else if (strcmp(mode, "fork") == 0) {
    free_in_child();
  } else if (strcmp(mode, "apart") == 0) {
    for (int index = 0; index < kLeaks; ++index) kept[index] = [Apart alloc];
    for (int index = 0; index < kLeaks; ++index) [[Further alloc] dealloc];
  } else {
    show_faults();
  }
  puts(argv[0]);
  return 0;
}
