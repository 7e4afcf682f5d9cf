// Every kind of argument and result arrives whole: on a cold send, on a warm one, and through an invocation.
#import "check.h"

#include <stdarg.h>

typedef struct {
  char a, b, c;
} Bytes;
typedef struct {
  float x, y, z;
} Floats;
typedef struct {
  double v[4];
} Doubles;
typedef struct {
  long a;
  double b;
} IntegerFirst;
typedef struct {
  double a;
  int b;
} DoubleFirst;
typedef struct {
  long v[9];
} Large;
typedef struct {
  struct {
    float f;
  } inner[2];
  short s;
} Nested;
typedef struct {
  unsigned a : 3;
  long b : 40;
  float f;
} Bits;
typedef struct {
  float a;
  int : 0;
  float b;
} EmptyBits;
typedef struct {
  __int128_t v;
} Wide;
typedef struct {
  long double v;
} Extended;
typedef union {
  float f[2];
  double d;
} FloatUnion;
typedef union {
  double d;
  long l;
} MixedUnion;
typedef union {
  long double d;
  int i;
} ExtendedUnion;
typedef _Complex float ComplexFloat;
typedef _Complex double ComplexDouble;
typedef _Complex long double ComplexExtended;
typedef long double LongDouble;
typedef signed char Char;
typedef unsigned short Short;
typedef const char* Text;
typedef float Vector __attribute__((vector_size(16)));

// The type, a value, and how to tell that `v` is that value.
#define WIDE_VALUE (((__int128_t)5 << 100) + 7)
#define EACH_TYPE(DO) EACH_AGREED_TYPE(DO) DO(__int128_t, WIDE_VALUE, v == WIDE_VALUE)
#define EACH_AGREED_TYPE(DO)                                           \
  DO(bool, true, v)                                                    \
  DO(Char, -3, v == -3)                                                \
  DO(Short, 65000, v == 65000)                                         \
  DO(int, -70000, v == -70000)                                         \
  DO(long, -(1L << 50), v == -(1L << 50))                              \
  DO(Wide, (Wide){WIDE_VALUE}, v.v == WIDE_VALUE)                      \
  DO(float, 1.5f, v == 1.5f)                                           \
  DO(double, 1e100, v == 1e100)                                        \
  DO(LongDouble, 1e1000L, v == 1e1000L)                                \
  DO(ComplexFloat, 1 + 2.0fi, v == 1 + 2.0fi)                          \
  DO(ComplexDouble, 1 + 2.0i, v == 1 + 2.0i)                           \
  DO(ComplexExtended, 1 + 2.0Li, v == 1 + 2.0Li)                       \
  DO(Text, "text", strcmp(v, "text") == 0)                             \
  DO(SEL, @selector(init), v == @selector(init))                       \
  DO(Class, [Tracked class], v == [Tracked class])                     \
  DO(Bytes, ((Bytes){1, 2, 3}), v.a == 1 && v.c == 3)                  \
  DO(Floats, ((Floats){1, 2, 3}), v.x == 1 && v.y == 2 && v.z == 3)    \
  DO(Doubles, ((Doubles){{1, 2, 3, 4}}), v.v[0] == 1 && v.v[3] == 4)   \
  DO(IntegerFirst, ((IntegerFirst){1, 2}), v.a == 1 && v.b == 2)       \
  DO(DoubleFirst, ((DoubleFirst){1, 2}), v.a == 1 && v.b == 2)         \
  DO(Large, ((Large){{1, [8] = 9}}), v.v[0] == 1 && v.v[8] == 9)       \
  DO(Nested, ((Nested){{{1}, {2}}, 3}), v.inner[1].f == 2 && v.s == 3) \
  DO(Bits, ((Bits){5, -9, 2}), v.a == 5 && v.b == -9 && v.f == 2)      \
  DO(EmptyBits, ((EmptyBits){1, 2}), v.a == 1 && v.b == 2)             \
  DO(Extended, ((Extended){1e1000L}), v.v == 1e1000L)                  \
  DO(FloatUnion, ((FloatUnion){{1, 2}}), v.f[0] == 1 && v.f[1] == 2)   \
  DO(MixedUnion, ((MixedUnion){.l = 77}), v.l == 77)                   \
  DO(ExtendedUnion, ((ExtendedUnion){1e1000L}), v.d == 1e1000L)

// The value is passed first, then where the integer registers run out, then on the stack.
#define DECLARE(Type, value, is_value) \
  -(Type)echo_##Type : (Type)first a : (double)a b : (long)b c : (Type)second d : (Type)third e : (long)e;
#define DECLARE_LATE(Type, value, is_value) \
  -(void)late_##Type : (double)a b : (long)b c : (long)c d : (long)d e : (Type)v f : (double)f g : (long)g;

@protocol Echoing
@optional
EACH_TYPE(DECLARE)
EACH_TYPE(DECLARE_LATE)
- (__int128_t)first:(__int128_t)a b:(__int128_t)b c:(__int128_t)c d:(long)d;
- (int)second:(const int[3])array;
- (Vector)add:(Vector)a to:(Vector)b;
- (double)sum:(int)count, ...;
@end

@interface Echo : NSObject <Echoing>
@end

// Runs during the miss, and uses the registers that the arguments are in.
static __attribute__((noinline)) void use_registers(void) {
  char text[400];
  snprintf(text, sizeof text, "%f %f %f %f %f %f %f %f %d %d %d %Lf", 1., 2., 3., 4., 5., 6., 7., 8., 1, 2, 3,
           4.L);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroall");
#endif
}

#define DEFINE(Type, value, is_value)                                                                        \
  static bool is_##Type(Type v) { return is_value; }                                                         \
  -(Type)echo_##Type : (Type)first a : (double)a b : (long)b c : (Type)second d : (Type)third e : (long)e {  \
    CHECK(is_##Type(first) && a == 0.5 && b == 2 && is_##Type(second) && is_##Type(third) && e == 3);        \
    return third;                                                                                            \
  }                                                                                                          \
  -(void)late_##Type : (double)a b : (long)b c : (long)c d : (long)d e : (Type)v f : (double)f g : (long)g { \
    CHECK(a == 0.5 && b == 1 && c == 2 && d == 3 && is_##Type(v) && f == 0.25 && g == 4);                    \
  }

@implementation Echo
EACH_TYPE(DEFINE)
- (__int128_t)first:(__int128_t)a b:(__int128_t)b c:(__int128_t)c d:(long)d {
  CHECK(a == WIDE_VALUE && b == -WIDE_VALUE && d == 2);
  return c;
}
- (int)second:(const int[3])array {
  return array[1];
}
- (Vector)add:(Vector)a to:(Vector)b {
  return a + b;
}
- (double)sum:(int)count, ... {
  va_list numbers;
  va_start(numbers, count);
  double sum = 0;
  while (count-- > 0) sum += va_arg(numbers, double);
  va_end(numbers);
  return sum;
}
@end

// Has no methods until a resolver copies them from Echo.
@interface ResolvedEcho : NSObject <Echoing>
@end
@implementation ResolvedEcho
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  Method method = class_getInstanceMethod([Echo class], selector);
  class_addMethod(self, selector, method_getImplementation(method), method_getTypeEncoding(method));
  use_registers();
  return YES;
}
@end

@interface ForwardedEcho : NSObject <Echoing>
@end
@implementation ForwardedEcho
- (id)forwardingTargetForSelector:(SEL)selector {
  use_registers();
  return [[Echo new] autorelease];
}
@end

@interface InvokedEcho : NSObject <Echoing>
@end
@implementation InvokedEcho
- (NSMethodSignature*)methodSignatureForSelector:(SEL)selector {
  use_registers();
  return [Echo instanceMethodSignatureForSelector:selector];
}
- (void)forwardInvocation:(NSInvocation*)invocation {
  [invocation invokeWithTarget:[[Echo new] autorelease]];
  use_registers();
}
@end

#define SEND(Type, value, is_value)                                         \
  CHECK(is_##Type([echo echo_##Type:value a:0.5 b:2 c:value d:value e:3])); \
  [echo late_##Type:0.5 b:1 c:2 d:3 e:value f:0.25 g:4];

static void send_encodable_types(id<Echoing> echo) {
  EACH_AGREED_TYPE(SEND)
  CHECK([echo first:WIDE_VALUE b:-WIDE_VALUE c:WIDE_VALUE + 1 d:2] == WIDE_VALUE + 1);
  CHECK([echo second:(int[]){1, 2, 3}] == 2);
}

static void send_all_types(Class cls) {
  id<Echoing> echo = [[cls new] autorelease];
  for (int warm = 0; warm < 2; ++warm) {
    send_encodable_types(echo);
    SEND(__int128_t, WIDE_VALUE, )
    const Vector sum = [echo add:(Vector){1, 2, 3, 4} to:(Vector){10, 20, 30, 40}];
    CHECK(sum[0] == 11 && sum[3] == 44);
    CHECK([echo sum:10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.] == 55);
  }
}

TEST(cold_and_warm_sends_deliver_every_type) { send_all_types([Echo class]); }
TEST(a_resolver_disturbs_no_argument) { send_all_types([ResolvedEcho class]); }
TEST(a_forwarding_target_gets_every_type) { send_all_types([ForwardedEcho class]); }
TEST(an_invocation_carries_every_type) { send_encodable_types([[InvokedEcho new] autorelease]); }

TEST(an_invocation_refuses_vectors) {
  CHECK_RAISES("vector", [[[InvokedEcho new] autorelease] add:(Vector){0} to:(Vector){0}]);
  CHECK_RAISES("half-precision", [NSMethodSignature signatureWithObjCTypes:"v@:{H= }"]);
}

TEST(an_invocation_refuses_what_compilers_pass_differently) {
  id<Echoing> echo = [[InvokedEcho new] autorelease];
#ifdef __x86_64__
  CHECK_RAISES("compilers differ", [echo echo___int128_t:1 a:0.5 b:2 c:1 d:1 e:3]);
  CHECK_RAISES("compilers differ", [echo late___int128_t:0.5 b:1 c:2 d:3 e:1 f:0.25 g:4]);
  // The address of a large result takes a register too.
  static const char* refused[] = {"{L=[9q]}@:qqTc", "v@:qqqt",  "v@:qqqqqt",    "v@:qqqq{L=[3q]}t",
                                  "v@:{A=Ai}",      "{A=Af}@:", "v@:{F=q[0i]}", "v@:(U=fb0i0)"};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; ++i)
    CHECK_RAISES("compilers differ", [NSMethodSignature signatureWithObjCTypes:refused[i]]);
#else
  SEND(__int128_t, WIDE_VALUE, )
#endif
  CHECK_RAISES("_Atomic", [NSMethodSignature signatureWithObjCTypes:"v@:A{S}"]);
  const char* taken[] = {"v@:qqTc",     "v@:qqqqqqt", "v@:qqqqqDt",
                         "v@:{A=Aiqq}", "v@:^{A=Ai}", "v@:{F=[3q][0i]}"};
  for (size_t i = 0; i < sizeof taken / sizeof *taken; ++i)
    CHECK([NSMethodSignature signatureWithObjCTypes:taken[i]].numberOfArguments > 2);
}

#ifdef __x86_64__
typedef double WideVector __attribute__((vector_size(32)));

__attribute__((target("avx"))) static WideVector add_wide(id self, SEL selector, WideVector a, WideVector b) {
  return a + b;
}

__attribute__((target("avx"))) static void send_wide(id receiver, SEL selector) {
  const WideVector sum = ((__typeof__(&add_wide))(void*)objc_msgSend)(
      receiver, selector, (WideVector){1, 2, 3, 4}, (WideVector){10, 20, 30, 40});
  CHECK(sum[0] == 11 && sum[3] == 44);
}

TEST(a_miss_keeps_the_whole_of_a_wide_register) {
  if (!__builtin_cpu_supports("avx")) return;
  SEL selector = sel_registerName("addWide::");
  class_addMethod([Echo class], selector, (IMP)(void*)add_wide, "v@:");
  send_wide([[ResolvedEcho new] autorelease], selector);
}
#endif
