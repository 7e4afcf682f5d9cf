// How a send finds its method: nil, lists, resolvers, forwarding, failure. Also compiled for legacy dispatch.
#import "check.h"

#include <impel/statistics.h>

typedef struct {
  long words[5];
} Large;
typedef struct {
  double x, y;
} Pair;

@protocol Unimplemented
@optional
- (int)resolved;
+ (int)resolved;
- (int)fast;
+ (int)fast;
- (Large)fastLarge:(long)seed;
- (int)slow:(int)value;
+ (int)slow:(int)value;
- (void)unknown;
+ (void)unknown;
- (id)object;
- (float)single;
- (long double)extended;
- (Pair)pair;
- (Large)large;
- (_Complex long double)complex;
@end

TEST(nil_gives_zero_of_every_type) {
  id<Unimplemented> volatile nothing = nil;
  CHECK([nothing fast] == 0 && [nothing object] == nil);
  CHECK([nothing single] == 0 && [nothing extended] == 0 && [nothing complex] == 0);
  CHECK([nothing pair].x == 0 && [nothing pair].y == 0);
  Large large = {{1, 2, 3, 4, 5}};
  large = [nothing large];
  CHECK(memcmp(&large, &(Large){0}, sizeof large) == 0);
}

@interface Top : NSObject
@end
@implementation Top
- (int)depth {
  return 1;
}
- (int)onlyTop {
  return 7;
}
- (id)receiver {
  return self;
}
+ (int)depth {
  return 10;
}
- (Large)large {
  return (Large){{1, 2, 3, 4, (long)self}};
}
@end

@interface Middle : Top
@end
@implementation Middle
- (int)depth {
  return [super depth] + 1;
}
+ (int)depth {
  return [super depth] + 10;
}
- (BOOL)superKeepsSelf {
  return [super receiver] == self && [super class] == [self class] && [super large].words[4] == (long)self;
}
@end

@interface Bottom : Middle
@end
@implementation Bottom
- (int)depth {
  return [super depth] + 1;
}
@end

static impel_class_statistics cache_of(Class cls) {
  impel_class_statistics statistics;
  impel_get_class_statistics(cls, &statistics, sizeof statistics);
  return statistics;
}

TEST(an_inherited_method_is_cached_in_the_receivers_class) {
  Bottom* bottom = [[Bottom new] autorelease];
  const uint64_t misses = cache_of([Bottom class]).misses, top_entries = cache_of([Top class]).entries;
  for (int i = 0; i < 10; ++i) CHECK([bottom onlyTop] == 7);
  CHECK(cache_of([Bottom class]).misses == misses + 1 && cache_of([Top class]).entries == top_entries);
}

TEST(super_starts_above_the_class_that_the_code_is_in) {
  Bottom* bottom = [[Bottom new] autorelease];
  CHECK([bottom depth] == 3 && [Bottom depth] == 20 && [bottom superKeepsSelf]);
}

TEST(super_can_be_sent_by_hand) {
  Bottom* bottom = [[Bottom new] autorelease];
  struct objc_super super = {bottom, {[Top class]}};
  for (int warm = 0; warm < 2; ++warm) {
    CHECK(((int (*)(struct objc_super*, SEL))objc_msgSendSuper)(&super, @selector(depth)) == 1);
    CHECK(((id(*)(struct objc_super*, SEL))objc_msgSendSuper)(&super, @selector(receiver)) == bottom);
    Large large =
        ((Large(*)(struct objc_super*, SEL))(void*)objc_msgSendSuper_stret)(&super, @selector(large));
    CHECK(large.words[0] == 1 && large.words[4] == (long)bottom);
  }
}

@interface Target : NSObject
@end
@implementation Target
- (int)fast {
  return 5;
}
- (Large)fastLarge:(long)seed {
  return (Large){{seed, 0, 0, 0, (long)self}};
}
- (int)slow:(int)value {
  note("target");
  return value * 2;
}
@end

static Target* target(void) {
  static Target* shared;
  return shared ?: (shared = [Target new]);
}

static int nine(id self, SEL selector) { return 9; }

// Notes each step that a missing method takes it through. The instance methods serve the class too.
@interface Steps : NSObject <Unimplemented>
@end

static BOOL resolve(Class cls, SEL selector) {
  note("resolve");
  return selector == @selector(resolved) && class_addMethod(cls, selector, (IMP)(void*)nine, "i@:");
}
static id forwarding_target(id self, SEL selector) {
  note("target?");
  if (selector == @selector(fast) || selector == @selector(fastLarge:)) return target();
  return selector == @selector(unknown) ? self : nil;
}
static NSMethodSignature* signature(SEL selector) {
  note("signature");
  return selector == @selector(slow:) ? [target() methodSignatureForSelector:selector] : nil;
}
static void forward(NSInvocation* invocation) {
  note("forward");
  CHECK(invocation.selector == @selector(slow:));
  int value, first, second;
  [invocation invokeWithTarget:target()];
  [invocation getReturnValue:&first];
  [invocation getArgument:&value atIndex:2];
  value += 100;
  [invocation setArgument:&value atIndex:2];
  [invocation invokeWithTarget:[[Target new] autorelease]];
  [invocation getReturnValue:&second];
  value = first + second;
  [invocation setReturnValue:&value];
}

@implementation Steps
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  return resolve(self, selector);
}
+ (BOOL)resolveClassMethod:(SEL)selector {
  return resolve(object_getClass(self), selector);
}
- (id)forwardingTargetForSelector:(SEL)selector {
  return forwarding_target(self, selector);
}
+ (id)forwardingTargetForSelector:(SEL)selector {
  return forwarding_target(self, selector);
}
- (NSMethodSignature*)methodSignatureForSelector:(SEL)selector {
  return signature(selector);
}
+ (NSMethodSignature*)methodSignatureForSelector:(SEL)selector {
  return signature(selector);
}
- (void)forwardInvocation:(NSInvocation*)invocation {
  forward(invocation);
}
+ (void)forwardInvocation:(NSInvocation*)invocation {
  forward(invocation);
}
@end

// Sends each of the same messages to super.
@interface SuperSteps : Steps
@end
@implementation SuperSteps
- (int)resolved {
  return [super resolved];
}
- (int)fast {
  return [super fast];
}
- (Large)fastLarge:(long)seed {
  return [super fastLarge:seed];
}
- (int)slow:(int)value {
  return [super slow:value];
}
- (void)unknown {
  [super unknown];
}
@end

static void check_steps(id receiver, const char* failure) {
  CHECK([receiver resolved] == 9 && [receiver resolved] == 9);
  CHECK_NOTES("resolve");
  CHECK([receiver fast] == 5);
  CHECK_NOTES("resolve target?");
  CHECK([receiver slow:1] == 204);
  CHECK_NOTES("resolve target? signature forward target target");
  CHECK_RAISES(failure, [receiver unknown]);
  CHECK_NOTES("resolve target? signature");
  CHECK([receiver fast] == 5 && [receiver slow:2] == 208);
  const Large large = [receiver fastLarge:8];
  CHECK(large.words[0] == 8 && large.words[4] == (long)target());
}

TEST(a_missing_instance_method_takes_each_step_in_order) {
  check_steps([[Steps new] autorelease], "-[Steps unknown]: unrecognized selector");
}

TEST(a_missing_class_method_takes_each_step_in_order) {
  check_steps([Steps class], "+[Steps unknown]: unrecognized selector");
}

TEST(a_missing_super_method_takes_each_step_in_order) {
  check_steps([[SuperSteps new] autorelease], "-[SuperSteps unknown]: unrecognized selector");
}

TEST(asking_whether_an_object_responds_runs_the_resolver) {
  Steps* steps = [[Steps new] autorelease];
  CHECK([steps respondsToSelector:@selector(resolved)] && ![steps respondsToSelector:@selector(fast)]);
}

TEST(the_implementation_of_a_missing_method_forwards) {
  Steps* steps = [[Steps new] autorelease];
  CHECK(((int (*)(id, SEL))(void*)[steps methodForSelector:@selector(fast)])(steps, @selector(fast)) == 5);
  CHECK(((int (*)(id, SEL, int))(void*)[steps methodForSelector:@selector(slow:)])(steps, @selector(slow:),
                                                                                   1) == 204);
}

TEST(an_uncaught_unrecognized_selector_is_named) {
  CHECK(aborts_saying("-[Top unknown]", ^{
    [(id)[Top new] unknown];
  }));
}

__attribute__((objc_root_class))
@interface Bare
@end
@implementation Bare
@end

TEST(a_root_class_that_cannot_forward_ends_the_program) {
  CHECK(aborts_saying("unknown", ^{
    [(id)class_createInstance(objc_getClass("Bare"), 8) unknown];
  }));
}

@interface Direct : NSObject
+ (void)run __attribute__((objc_direct));
@end
@implementation Direct
+ (void)initialize {
  note("initialize");
}
+ (void)run {
  note("run");
}
@end

TEST(a_direct_class_method_initializes_its_class) {
  [Direct run];
  [Direct run];
  CHECK_NOTES("initialize run run");
}
