// Objects, classes and metaclasses.
#import "check.h"

#include <objc/capabilities.h>
#include <objc/objc-arc.h>

@interface Animal : NSObject {
 @public
  long legs;
}
@end
@implementation Animal
- (long)legs {
  return legs;
}
@end

@interface Dog : Animal
@end
@implementation Dog
@end

@compatibility_alias Hound Dog;

@interface NSObject (ClassesTest)
@end
@implementation NSObject (ClassesTest)
- (id)whoAnswers {
  return self;
}
@end

TEST(an_object_starts_with_its_class) {
  Dog* dog = [[Dog new] autorelease];
  CHECK(*(Class*)dog == [Dog class]);
  CHECK(objc_getClass("Dog") == [Dog class] && objc_lookUpClass("Dog") == [dog class]);
  CHECK(objc_getClass("Hound") == [Dog class]);
  CHECK(objc_getClass("Cat") == nil);
}

TEST(metaclasses_close_the_loop) {
  Class meta = object_getClass([Dog class]), root_meta = object_getClass([NSObject class]);
  CHECK(class_isMetaClass(meta) && !class_isMetaClass([Dog class]) && meta == objc_getMetaClass("Dog"));
  CHECK(class_getSuperclass(meta) == object_getClass([Animal class]));
  CHECK(object_getClass(meta) == root_meta && object_getClass(root_meta) == root_meta);
  CHECK(class_getSuperclass(root_meta) == [NSObject class] && class_getSuperclass([NSObject class]) == Nil);
  CHECK([Dog whoAnswers] == [Dog class]);
}

TEST(any_word_that_points_at_a_class_takes_messages) {
  struct {
    Class isa;
    long next;
  } words = {[Dog class], 3};
  CHECK([(Dog*)&words legs] == 3);
}

TEST(compiled_lists_are_used_in_place) {
  extern char __executable_start[], _end[];
  Method method = class_getInstanceMethod([Animal class], @selector(legs));
  Ivar ivar = class_getInstanceVariable([Animal class], "legs");
  class_addMethod([Animal class], sel_registerName("added"), method_getImplementation(method), "q@:");
  CHECK(method == class_getInstanceMethod([Animal class], @selector(legs)));
  CHECK((char*)method > __executable_start && (char*)method < _end);
  CHECK((char*)ivar > __executable_start && (char*)ivar < _end);
}

TEST(kind_and_membership) {
  Dog* dog = [[Dog new] autorelease];
  CHECK([dog isKindOfClass:[Animal class]] && ![dog isMemberOfClass:[Animal class]]);
  CHECK([dog isMemberOfClass:[Dog class]] && ![dog isKindOfClass:[Tracked class]]);
  CHECK([NSObject isKindOfClass:[NSObject class]] && ![NSObject isMemberOfClass:[NSObject class]]);
  CHECK(![Dog isKindOfClass:[Dog class]] && ![Dog isMemberOfClass:[Dog class]]);
  CHECK([Dog isMemberOfClass:object_getClass([Dog class])] && [Dog isSubclassOfClass:[Animal class]]);
}

TEST(ivars_can_be_added_only_before_registration) {
  Class cls = objc_allocateClassPair([Animal class], "Bird", 0);
  CHECK(class_addIvar(cls, "flag", 1, 0, "c") && class_addIvar(cls, "wide", 64, 6, "[64c]"));
  CHECK(!class_addIvar(cls, "flag", 1, 0, "c") && !class_addIvar(object_getClass(cls), "meta", 1, 0, "c"));
  CHECK(!class_addIvar(cls, "huge", (size_t)1 << 40, 0, "c") && !class_addIvar(cls, "odd", 1, 200, "c"));
  objc_registerClassPair(cls);
  CHECK(!class_addIvar(cls, "late", 1, 0, "c") && !class_addIvar([Dog class], "late", 1, 0, "c"));
  CHECK(objc_allocateClassPair([Animal class], "Bird", 0) == Nil);

  Ivar wide = class_getInstanceVariable(cls, "wide");
  CHECK(ivar_getOffset(class_getInstanceVariable(cls, "flag")) == 16 && ivar_getOffset(wide) == 64);
  CHECK(class_getInstanceSize(cls) == 128);
  CHECK_TEXT(ivar_getTypeEncoding(wide), "[64c]");
  id bird = [cls new];
  CHECK((uintptr_t)bird % 64 == 0);
  [bird release];
  objc_disposeClassPair(cls);
  CHECK(objc_getClass("Bird") == nil);
}

TEST(a_class_can_change) {
  Dog* dog = [[Dog new] autorelease];
  CHECK(object_setClass(dog, [Animal class]) == [Dog class] && [dog isMemberOfClass:[Animal class]]);
}

TEST(raw_memory_can_be_given_a_class) {
  _Alignas(16) long words[2];
  memset(words, 0x5a, sizeof words);
  object_setClass((id)words, [Dog class]);
  CHECK([(Dog*)words legs] == words[1]);
}

@interface Lazy : NSObject
@end
@implementation Lazy
+ (void)initialize {
  note(class_getName(self));
}
@end

TEST(a_new_superclass_is_initialized_if_its_subclass_was) {
  class_setSuperclass(objc_getClass("Dog"), objc_getClass("Lazy"));
  CHECK_NOTES("");
  class_setSuperclass([Tracked class], objc_getClass("Lazy"));
  CHECK_NOTES("Lazy");
}

@interface Trivial : Lazy
@end
@implementation Trivial
+ (void)_TrivialAllocInit {
}
+ (instancetype)alloc {
  note("alloc");
  return [super alloc];
}
@end

TEST(even_the_first_trivial_allocation_sends_only_initialize) {
  [[Trivial alloc] release];
  CHECK_NOTES("Lazy Trivial");
}

@interface Ragged : NSObject {
  char first;
}
@end
@implementation Ragged
@end

@interface Packed : Ragged {
 @public
  char second;
  unsigned low : 3, high : 12;
  char after;
}
@end
@implementation Packed
@end

static ptrdiff_t offset_of(const char* name) {
  return ivar_getOffset(class_getInstanceVariable([Packed class], name));
}

TEST(ivars_use_tail_padding_and_keep_clear_of_bit_fields) {
  CHECK(offset_of("second") == offset_of("first") + 1);
  CHECK(offset_of("after") >= offset_of("high") + (ptrdiff_t)sizeof(unsigned));
  CHECK(offset_of("after") < (ptrdiff_t)class_getInstanceSize([Packed class]));
  Packed* packed = [[Packed new] autorelease];
  packed->second = packed->after = 'x';
  packed->low = 5;
  packed->high = 4095;
  CHECK(packed->second == 'x' && packed->low == 5 && packed->high == 4095 && packed->after == 'x');
}

TEST(classes_can_be_listed) {
  unsigned count = 0, found = 0;
  Class* classes = objc_copyClassList(&count);
  for (unsigned i = 0; i < count; ++i) found += classes[i] == [Dog class];
  CHECK(found == 1 && classes[count] == Nil && objc_getClassList(NULL, 0) == (int)count);
  free(classes);
}

TEST(one_object_can_have_a_method_of_its_own) {
  Dog *special = [[Dog new] autorelease], *plain = [[Dog new] autorelease];
  IMP three = imp_implementationWithBlock(^{
    return 3L;
  });
  CHECK(object_addMethod_np(special, @selector(legs), three, "q@:"));
  CHECK(object_addMethod_np(special, sel_registerName("own"), three, "q@:"));
  CHECK([special legs] == 3 && [plain legs] == 0 && [special class] == [Dog class]);
  CHECK([special respondsToSelector:sel_registerName("own")] &&
        ![plain respondsToSelector:sel_registerName("own")]);
}

@interface SmallNumber : NSObject
@end
@implementation SmallNumber
- (long)legs {
  return (long)self >> OBJC_SMALL_OBJECT_SHIFT;
}
@end

TEST(small_objects_take_messages_and_are_not_counted) {
  CHECK(objc_registerSmallObjectClass_np([SmallNumber class], 1));
  CHECK(!objc_registerSmallObjectClass_np([Dog class], 1));
  id number = (id)(42L << OBJC_SMALL_OBJECT_SHIFT | 1);
  CHECK([number legs] == 42 && [number class] == [SmallNumber class]);
  objc_release(number);
  CHECK(objc_autorelease(objc_retain(number)) == number);
}

TEST(capabilities_are_reported) {
  CHECK(objc_test_capability(OBJC_CAP_ARC) && objc_test_capability(OBJC_CAP_SMALL_OBJECTS));
  CHECK(!objc_test_capability(OBJC_CAP_GARBAGE_COLLECTION) && !objc_test_capability(-1));
}
