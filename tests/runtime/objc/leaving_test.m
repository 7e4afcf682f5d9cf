// A resolver or a hook may leave by longjmp, or be switched away from, as bridges to other languages do.
#import "check.h"

#include <objc/hooks.h>
#include <setjmp.h>
#include <ucontext.h>

static long nine(id self, SEL name) { return 9; }

static void (^in_resolver)(void);
static int times_asked;

@interface Bridged : NSObject
@end
@implementation Bridged
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  ++times_asked;
  if (in_resolver) in_resolver();
  // Whatever has gone before, the same question from inside the resolver does not come back here.
  const int before = times_asked;
  CHECK(!class_respondsToSelector(self, selector) && times_asked == before);
  return NO;
}
@end

static void ask_about_missing(void) {
  class_respondsToSelector([Bridged class], sel_registerName("missing"));
}

static jmp_buf script_error;

// The array is left as it is, so what an abandoned call wrote on the stack stays there.
__attribute__((noinline)) static void try_ever_deeper(int depth, void (*ask)(void)) {
  volatile char untouched[1024];
  if (setjmp(script_error) == 0) ask();
  if (depth > 1) try_ever_deeper(depth - 1, ask);
  untouched[0] = 0;
  (void)untouched[0];
}

TEST(a_resolver_that_left_by_longjmp_is_asked_again) {
  in_resolver = ^{
    longjmp(script_error, 1);
  };
  try_ever_deeper(100, ask_about_missing);
  CHECK(times_asked == 100);
  in_resolver = NULL;
  ask_about_missing();
  CHECK(times_asked == 101);
  class_addMethod([Bridged class], sel_registerName("missing"), (IMP)(void*)nine, "q@:");
  ask_about_missing();
  CHECK(times_asked == 101);
}

static BOOL leave_hook(const char* name, Class* result) {
  ++times_asked;
  CHECK(objc_lookUpClass(name) == Nil);
  longjmp(script_error, 1);
}

static void ask_for_class(void) { objc_lookUpClass("Absent"); }

TEST(a_class_hook_that_left_by_longjmp_is_asked_again) {
  objc_setHook_getClass(leave_hook, NULL);
  try_ever_deeper(100, ask_for_class);
  CHECK(times_asked == 100);
}

// The sanitizers must be told of every switch, and would only be testing that.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
TEST(each_fiber_is_asked_while_the_others_are_inside_the_resolver) {
  enum { kFibers = 20, kStackBytes = 64 << 10 };
  static ucontext_t scheduler, fibers[kFibers];
  static int current;
  char* stacks = malloc((size_t)kFibers * kStackBytes);
  in_resolver = ^{
    swapcontext(&fibers[current], &scheduler);
  };
  for (current = kFibers - 1; current >= 0; --current) {
    getcontext(&fibers[current]);
    fibers[current].uc_stack =
        (stack_t){.ss_sp = stacks + (size_t)current * kStackBytes, .ss_size = kStackBytes};
    fibers[current].uc_link = &scheduler;
    makecontext(&fibers[current], ask_about_missing, 0);
    swapcontext(&scheduler, &fibers[current]);
  }
  CHECK(times_asked == kFibers);
  // One is finished, and the others are dropped with their stacks.
  in_resolver = NULL;
  swapcontext(&scheduler, &fibers[0]);
  memset(stacks, 0xff, (size_t)kFibers * kStackBytes);
  free(stacks);
  ask_about_missing();
  CHECK(times_asked == kFibers + 1);
}
#endif
