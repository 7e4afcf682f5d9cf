// The lookup and forwarding functions: what they ask, what nil gives, and chains that do not end.
#import "check.h"

#include <complex.h>
#include <objc/encoding.h>
#include <objc/hooks.h>

#define AS(function, type) ((__typeof__(&type))(void*)(function))

typedef struct {
  long words[4];
} Large;
typedef struct {
  long double only;
} Wrapped;

// The types of the methods below, for casts.
long long_method(id, void*, long);
Large large_method(id, void*, long);
long double long_double_method(id, SEL);
Wrapped wrapped_method(id, SEL);
long double complex complex_method(id, SEL);

@interface Answerer : NSObject
@end
@implementation Answerer
- (long)twice:(long)value {
  return sel_isEqual(_cmd, @selector(twice:)) ? 2 * value : -1;
}
- (Large)large:(long)value {
  return (Large){{sel_isEqual(_cmd, @selector(large:)), 0, 0, value}};
}
- (long double)extendedValue {
  return 1.5L;
}
- (Wrapped)wrapped {
  return (Wrapped){2.5L};
}
- (long double complex)complexPair {
  return __builtin_complex(1.0L, 2.0L);
}
@end

static long seven(id self, SEL selector, long unused) { return 7; }

@interface Resolving : NSObject
@end
@implementation Resolving
+ (void)initialize {
  note("initialize");
}
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  note("resolve");
  // Asking about the same selector must not come back here.
  return !class_respondsToSelector(self, selector) && strstr(sel_getName(selector), "late") &&
         class_addMethod(self, selector, (IMP)(void*)seven, "q@:q");
}
+ (BOOL)resolveClassMethod:(SEL)selector {
  note("resolve+");
  return class_addMethod(object_getClass(self), selector, (IMP)(void*)seven, "q@:q");
}
@end

TEST(finding_a_method_that_exists_runs_no_code) {
  Class cls = objc_lookUpClass("Resolving");
  CHECK(class_getInstanceMethod(cls, @selector(init)) && class_getClassMethod(cls, @selector(new)));
  CHECK(class_respondsToSelector(cls, @selector(init)) && !objc_get_slot2(cls, @selector(late), NULL));
  free(class_copyMethodList(cls, NULL));
  object_dispose(class_createInstance(cls, 0));
  CHECK_NOTES("");
  CHECK(class_getMethodImplementation(cls, @selector(init)) != _objc_msgForward);
  CHECK_NOTES("initialize");
}

TEST(setting_a_class_initializes_it) {
  object_setClass([[NSObject new] autorelease], objc_lookUpClass("Resolving"));
  CHECK_NOTES("initialize");
}

TEST(looking_for_a_missing_method_asks_the_resolver_once) {
  Class cls = objc_lookUpClass("Resolving");
  CHECK(class_getInstanceMethod(cls, @selector(late1)) && class_getInstanceMethod(cls, @selector(late1)));
  CHECK_NOTES("initialize resolve");
  CHECK(class_getClassMethod(cls, @selector(late2)) && class_respondsToSelector(cls, @selector(late3)));
  CHECK_NOTES("resolve+ resolve");
  CHECK(class_lookupMethod(cls, @selector(late4)) == (IMP)(void*)seven);
  CHECK(!class_respondsToMethod(cls, @selector(never)));
  CHECK_NOTES("resolve resolve");
  CHECK_RAISES("unrecognized selector", [[[cls new] autorelease] performSelector:@selector(never)]);
  CHECK_NOTES("resolve");
}

static id no_proxy(id receiver, SEL selector) { return nil; }

TEST(a_foundation_that_sets_its_hook_asks_the_resolver_itself) {
  objc_proxy_lookup = no_proxy;
  Class cls = objc_lookUpClass("Resolving");
  CHECK(!class_getInstanceMethod(cls, @selector(late)) && !class_respondsToSelector(cls, @selector(late)));
  CHECK(!class_getClassMethod(cls, @selector(late)) && class_getMethodImplementation(cls, @selector(init)));
  CHECK_NOTES("");
}

// Checks every function that gives an implementation for a nil receiver.
static void for_nil(SEL selector, bool (^gives_zero)(IMP)) {
  id none = nil;
  struct objc_super super = {.receiver = nil, .super_class = [Answerer class]};
  CHECK(gives_zero(objc_msg_lookup(nil, selector)) && gives_zero(objc_msg_lookup2(&none, selector)));
  CHECK(gives_zero(objc_msg_lookup_super(&super, selector)));
  CHECK(gives_zero(objc_msg_lookup_sender(&none, selector, nil)->method));
  CHECK(gives_zero(objc_slot_lookup_version(&none, selector, NULL)->method));
  CHECK(gives_zero(objc_slot_lookup_super(&super, selector)->method));
  CHECK(gives_zero(objc_slot_lookup_super2(&super, selector)->method));
}

TEST(nil_gives_zero_through_every_lookup) {
  for_nil(@selector(twice:), ^bool(IMP imp) {
    return AS(imp, long_method)(nil, @selector(twice:), 1) == 0;
  });
  for_nil(NULL, ^bool(IMP imp) {
    return AS(imp, long_method)(nil, NULL, 1) == 0;
  });
  SEL typed = method_getTypedSelector_np(class_getInstanceMethod([Answerer class], @selector(extendedValue)));
  for (int i = 0; i < 2; ++i) {
    for_nil(i == 0 ? typed : @selector(extendedValue), ^bool(IMP imp) {
      return AS(imp, long_double_method)(nil, typed) == 0;
    });
  }
  for_nil(@selector(wrapped), ^bool(IMP imp) {
    return AS(imp, wrapped_method)(nil, @selector(wrapped)).only == 0;
  });
  for_nil(@selector(complexPair), ^bool(IMP imp) {
    return AS(imp, complex_method)(nil, @selector(complexPair)) == 0;
  });
  CHECK(AS(_objc_msgForward, long_double_method)(nil, typed) == 0);
  CHECK(AS(objc_msgSend_fp2ret, complex_method)(nil, @selector(complexPair)) == 0);
  CHECK(cimagl(AS(objc_msgSend_fp2ret, complex_method)([[Answerer new] autorelease],
                                                       @selector(complexPair))) == 2);
}

TEST(a_method_can_be_invoked_without_a_lookup) {
  id other = [[NSObject new] autorelease];
  Method twice = class_getInstanceMethod([Answerer class], @selector(twice:));
  CHECK(AS(method_invoke, long_method)(other, twice, 21) == 42);
  CHECK(AS(method_invoke, long_method)(nil, twice, 21) == 0 &&
        AS(method_invoke, long_method)(other, NULL, 1) == 0);
  const Large large = AS(method_invoke_stret, large_method)(
      other, class_getInstanceMethod([Answerer class], @selector(large:)), 5);
  CHECK(large.words[0] == 1 && large.words[3] == 5);

  const struct objc_method_description* description = method_getDescription(twice);
  CHECK(description->name == method_getName(twice) && description == method_getDescription(twice));
  CHECK_TEXT(description->types, "q24@0:8q16");
  CHECK(!method_getDescription(NULL) && sel_isMapped(description->name) && !sel_isMapped((SEL)description));
}

@interface Relay : NSObject
@property(assign) id target;
@end
@implementation Relay
- (id)forwardingTargetForSelector:(SEL)selector {
  return _target;
}
@end

static id relay_to(id target) {
  Relay* relay = [[Relay new] autorelease];
  relay.target = target;
  return relay;
}

TEST(the_forwarding_function_is_an_implementation) {
  id relay = relay_to([[Answerer new] autorelease]);
  CHECK(class_getMethodImplementation([Relay class], @selector(twice:)) == _objc_msgForward);
  CHECK(class_getMethodImplementation_stret([Relay class], @selector(large:)) ==
        (IMP)(void*)_objc_msgForward_stret);
  struct objc_super super = {.receiver = relay, .super_class = [NSObject class]};
  IMP by_slot = objc_slot_lookup_super2(&super, @selector(twice:))->method;
  CHECK(AS(by_slot, long_method)(relay, @selector(twice:), 3) == 6);
  CHECK(objc_slot_lookup_super(&super, @selector(hash))->method == [relay methodForSelector:@selector(hash)]);

  class_addMethod([Relay class], @selector(twice:), _objc_msgForward, "q@:q");
  class_addMethod([Relay class], @selector(large:), (IMP)(void*)_objc_msgForward_stret, "{Large=[4q]}@:q");
  CHECK([relay twice:4] == 8 && [relay large:9].words[3] == 9);
}

static Large large_seven(id self, SEL selector, long value) { return (Large){{7, 0, 0, value}}; }

TEST(a_forward_handler_takes_the_place_of_forwarding) {
  id relay = relay_to([[Answerer new] autorelease]);
#ifdef __x86_64__
  objc_setForwardHandler(seven, large_seven);
#else
  objc_setForwardHandler(large_seven, NULL);
#endif
  CHECK([relay large:9].words[0] == 7 && [relay large:9].words[3] == 9);
  objc_setForwardHandler(seven, NULL);
  CHECK([relay twice:4] == 7 && AS(_objc_msgForward, long_method)(relay, @selector(twice:), 4) == 7);
  objc_setForwardHandler(NULL, NULL);
  CHECK([relay twice:4] == 8);
}

TEST(forwarding_targets_in_a_ring_end_as_an_unrecognized_selector) {
  for (int length = 2; length <= 200; length *= 10) {
    Relay* last = relay_to(nil);
    id ring = last;
    for (int i = 1; i < length; ++i) ring = relay_to(ring);
    last.target = ring;
    id entry = relay_to(ring);
    CHECK_RAISES("-[Relay twice:]: unrecognized selector", [entry twice:1]);
    // The same when each has a method that only forwards.
    class_addMethod([Relay class], @selector(extendedValue), _objc_msgForward, "D@:");
    CHECK_RAISES("-[Relay extendedValue]: unrecognized selector", [entry extendedValue]);
  }
}

static id target_by_hook(id receiver, SEL selector) {
  return [receiver forwardingTargetForSelector:selector];
}

TEST(a_ring_through_a_foundations_hook_ends_too) {
  Relay* first = relay_to(nil);
  first.target = relay_to(first);
  objc_proxy_lookup = target_by_hook;
  CHECK_RAISES("unrecognized selector", [(id)first twice:1]);
}

TEST(a_long_chain_of_forwarding_targets_is_followed) {
  id chain = [[Answerer new] autorelease];
  for (int i = 0; i < 5000; ++i) chain = relay_to(chain);
  CHECK([chain twice:4] == 8);
}

static void note_mutation(id collection) { note(object_getClassName(collection)); }

TEST(a_handler_hears_of_a_mutation_during_enumeration) {
  objc_setEnumerationMutationHandler(note_mutation);
  objc_enumerationMutation(relay_to(nil));
  CHECK_NOTES("Relay");
}
