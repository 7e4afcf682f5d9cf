// From a message to its method, or to whatever takes it instead.
#import "root.h"

#include <unistd.h>

typedef struct {
  long words[4];
} Large;

@interface Root (Missing)
- (long)missing;
+ (long)missing;
- (double)scale:(double)value by:(long)factor;
- (Large)largeFrom:(long)first;
@end

@interface Parent : Root
@end
@implementation Parent
+ (void)initialize {
  note(class_getName(self));
}
+ (int)depth {
  return 1;
}
- (int)depth {
  return 10;
}
- (int)width {
  return 100;
}
@end

@interface Child : Parent
@end
@implementation Child
+ (int)depth {
  return [super depth] + 1;
}
- (int)depth {
  return [super depth] + 10;
}
@end

// A category finds the superclass by name, where a class reads it from its own definition.
@implementation Child (Wide)
+ (int)width {
  return [super depth] + 2;
}
- (int)width {
  return [super width] + 100;
}
@end

TEST(super_starts_above_the_class_or_category) {
  for (int round = 0; round < 2; ++round) {
    CHECK([Child depth] == 2 && [Child width] == 3);
    CHECK([(Child*)[Child new] depth] == 20 && [(Child*)[Child new] width] == 200);
  }
}

TEST(nil_gives_zero) {
  Child* volatile nobody = nil;
  CHECK([nobody depth] == 0 && [nobody missing] == 0);
  struct objc_super none = {nil, objc_getClass("Parent")};
  CHECK(objc_msg_lookup_super(&none, @selector(depth))(nil, @selector(depth)) == nil);
}

TEST(a_question_about_a_method_initializes_as_a_send_does) {
  Class child = objc_getClass("Child");
  CHECK(class_getInstanceMethod(child, @selector(depth)) != NULL);
  object_setClass([Root new], child);
  CHECK_NOTES("");
  CHECK(class_respondsToSelector(child, @selector(depth)));
  CHECK_NOTES("Parent Child");
}

static int initializers_running;

// Gives the other thread time to begin its own +initialize, if the runtime lets it.
static void initialize_with(const char* other) {
  __atomic_add_fetch(&initializers_running, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < 50 && __atomic_load_n(&initializers_running, __ATOMIC_RELAXED) < 2; ++i) usleep(1000);
  [objc_getClass(other) class];
}

@interface Left : Root
@end
@implementation Left
+ (void)initialize {
  initialize_with("Right");
}
@end

@interface Right : Root
@end
@implementation Right
+ (void)initialize {
  initialize_with("Left");
}
@end

static void start_a_side(int side) { [objc_getClass(side ? "Left" : "Right") class]; }

TEST(two_initializers_may_need_each_other) {
  [Root class];
  run_two_threads(start_a_side);
  CHECK(initializers_running == 2);
}

static long resolved(id self, SEL selector) { return 1; }
static long from_second_hook(id self, SEL selector) { return 2; }
static long from_first_hook(id self, SEL selector) { return 3; }

static IMP second_hook(id receiver, SEL selector) {
  note(receiver ? sel_getName(selector) : "nil");
  return sel_getTypeEncoding(selector) ? (IMP)from_second_hook : NULL;
}
static IMP first_hook(SEL selector) { return (IMP)from_first_hook; }

static BOOL resolver_says;

@interface Resolving : Root
@end
@implementation Resolving
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  note("resolve");
  class_addMethod(self, selector, (IMP)resolved, "q@:");
  return resolver_says;
}
+ (BOOL)resolveClassMethod:(SEL)selector {
  return class_addMethod(object_getClass(self), selector, (IMP)resolved, "q@:");
}
@end

TEST(a_resolver_that_says_yes_is_followed_by_another_lookup) {
  resolver_says = YES;
  Resolving* object = [Resolving new];
  CHECK(!class_respondsToSelector([Resolving class], @selector(missing)));
  CHECK_NOTES("");
  CHECK([object missing] == 1 && [object missing] == 1 && [Resolving missing] == 1);
  CHECK_NOTES("resolve");
}

TEST(a_resolver_that_says_no_is_believed) {
  __objc_msg_forward2 = second_hook;
  Resolving* object = [Resolving new];
  CHECK([object missing] == 2);
  CHECK([object missing] == 1);
}

TEST(the_hooks_are_asked_in_turn_and_every_time) {
  __objc_msg_forward2 = second_hook;
  __objc_msg_forward = first_hook;
  Root* object = [Root new];
  CHECK([object missing] == 2 && [Root missing] == 2 && [object missing] == 2);
  CHECK_NOTES("missing missing missing");
  CHECK(class_getMethodImplementation([Root class], sel_registerName("untyped")) == (IMP)from_first_hook);
  CHECK_NOTES("nil");
}

@interface Redirecting : Root
@end
@implementation Redirecting
- (id)forwardingTargetForSelector:(SEL)selector {
  note("target");
  return nil;
}
- (id)doesNotRecognize:(SEL)selector {
  note(sel_getName(selector));
  return nil;
}
@end

// GCC 12's own fallback cannot be compared with: it ends the program unless there is a -forward::.
TEST(on_impel_the_last_resort_is_does_not_recognize) {
  if (!on_impel()) return;
  CHECK([(Root*)[Redirecting new] missing] == 0);
  CHECK_NOTES("missing");
}

static void send_missing(void* unused) { [(Root*)[Root new] missing]; }

TEST(a_message_that_nothing_takes_ends_the_program) {
  CHECK(call_aborts_saying("missing", send_missing, NULL));
}

#ifndef __clang__
static double scale(id self, SEL selector, double value, long factor) { return value * factor; }
static Large large_from(id self, SEL selector, long first) { return (Large){{first, 0, 0, first + 3}}; }

@interface Applying : Root
@end
@implementation Applying
- (void*)forward:(SEL)selector:(void*)arguments {
  static char result[256] __attribute__((aligned(16)));
  void* function = sel_isEqual(selector, @selector(largeFrom:)) ? (void*)large_from : (void*)scale;
  return memcpy(result, __builtin_apply(function, arguments, 0), 96);
}
@end

// GCC's own forwarder loses floating-point results on x86-64.
TEST(on_impel_forward_gets_the_arguments_and_gives_the_result) {
  if (!on_impel()) return;
  Root* object = [Applying new];
  CHECK([object scale:1.5 by:3] == 4.5);
  CHECK([object largeFrom:7].words[3] == 10);
}
#endif

// What compiled code calls for the receiver of a class message.
Class objc_get_class(const char* name);

static Class stand_in(const char* name) { return strcmp(name, "Unknown") == 0 ? objc_getClass("Host") : Nil; }
static void get_unknown_class(void* unused) { objc_get_class("Unknown"); }

TEST(a_class_is_found_by_what_its_name_says_now) {
  static char name[16];
  for (int round = 0; round < 2; ++round) {
    CHECK_TEXT(class_getName(objc_get_class(strcpy(name, "Parent"))), "Parent");
    CHECK_TEXT(class_getName(objc_get_class(strcpy(name, "Child"))), "Child");
  }
}

// Each name has an address of its own, and there are enough for the runtime's table to grow.
TEST(many_literals_each_find_their_class) {
#define TEN(text) text text text text text text text text text text
  static const char names[] = TEN(TEN(TEN("Root\0Host\0")));
  for (int round = 0; round < 2; ++round) {
    for (const char* name = names; *name; name += sizeof "Root")
      CHECK(objc_get_class(name) == objc_getClass(name));
  }
}

TEST(an_unknown_class_goes_to_the_handler_each_time_or_ends_the_program) {
  CHECK(objc_setGetUnknownClassHandler(stand_in) == NULL);
  CHECK(objc_get_class("Unknown") == [Host class] && objc_lookUpClass("Unknown") == Nil);
  CHECK(objc_setGetUnknownClassHandler(NULL) == stand_in);
  CHECK(call_aborts_saying("Unknown", get_unknown_class, NULL));
}
