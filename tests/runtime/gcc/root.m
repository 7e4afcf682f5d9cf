#import "root.h"

#include <dlfcn.h>
#include <pthread.h>

void run_test(void (*test)(void)) { test(); }

bool on_impel(void) { return dlsym(dlopen(NULL, RTLD_LAZY), "impel_get_option") != NULL; }

void* keep(void* block) {
  static void* volatile kept[256];
  static size_t count;
  const size_t index = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
  CHECK(index < sizeof kept / sizeof *kept);
  return kept[index] = block;
}

static void* run_second(void* body) {
  ((void (*)(int))body)(1);
  return NULL;
}

void run_two_threads(void (*body)(int)) {
  pthread_t second;
  CHECK(pthread_create(&second, NULL, run_second, body) == 0);
  body(0);
  pthread_join(second, NULL);
}

@implementation Root
+ (id)new {
  return keep(class_createInstance(self, 0));
}
+ (Class)class {
  return self;
}
@end

@implementation Host
- (const char*)origin {
  return "host";
}
@end
