// Changes to methods reach warm caches.
#import "check.h"

@interface Original : NSObject
@end
@implementation Original
- (int)one {
  return 1;
}
- (int)two {
  return 2;
}
+ (int)one {
  return 10;
}
+ (int)two {
  return 20;
}
@end

@interface Inheritor : Original
@end
@implementation Inheritor
- (int)replacement {
  return 100 + [self replacement];
}
- (int)superOne {
  return [super one];
}
@end

static IMP returning(int value) {
  return imp_implementationWithBlock(^{
    return value;
  });
}

static Inheritor* warm_inheritor(void) {
  Inheritor* object = [[Inheritor new] autorelease];
  CHECK([object one] == 1 && [object two] == 2 && [object superOne] == 1);
  CHECK([Inheritor one] == 10 && [Inheritor two] == 20);
  return object;
}

TEST(exchanging_reaches_subclasses_and_metaclasses) {
  Inheritor* object = warm_inheritor();
  method_exchangeImplementations(class_getInstanceMethod([Original class], @selector(one)),
                                 class_getInstanceMethod([Original class], @selector(two)));
  method_exchangeImplementations(class_getClassMethod([Original class], @selector(one)),
                                 class_getClassMethod([Original class], @selector(two)));
  CHECK([object one] == 2 && [object two] == 1 && [object superOne] == 2);
  CHECK([Inheritor one] == 20 && [Inheritor two] == 10);
}

TEST(setting_and_replacing_reach_subclasses_and_metaclasses) {
  Inheritor* object = warm_inheritor();
  IMP old = [object methodForSelector:@selector(one)];
  CHECK(method_setImplementation(class_getInstanceMethod([Original class], @selector(one)), returning(3)) ==
        old);
  CHECK(class_replaceMethod(objc_getMetaClass("Original"), @selector(two), returning(4), "i@:") != NULL);
  CHECK(class_replaceMethod([Inheritor class], @selector(two), returning(5), "i@:") == NULL);
  CHECK([object one] == 3 && [Inheritor two] == 4 && [object two] == 5);
  CHECK([[[Original new] autorelease] two] == 2);
}

TEST(the_usual_idiom_leaves_the_superclass_alone) {
  Inheritor* object = warm_inheritor();
  Class cls = [Inheritor class];
  Method original = class_getInstanceMethod(cls, @selector(one));
  Method replacement = class_getInstanceMethod(cls, @selector(replacement));
  CHECK(class_addMethod(cls, @selector(one), method_getImplementation(replacement), "i@:"));
  class_replaceMethod(cls, @selector(replacement), method_getImplementation(original), "i@:");
  CHECK([object one] == 101 && [[[Original new] autorelease] one] == 1);
  CHECK(!class_addMethod(cls, @selector(one), returning(0), "i@:"));
}

TEST(swizzling_retain_is_noticed) {
  Inheritor* object = warm_inheritor();
  IMP old = [object methodForSelector:@selector(retain)];
  IMP noting = imp_implementationWithBlock(^(id self) {
    note("retain");
    return ((id(*)(id, SEL))old)(self, @selector(retain));
  });
  class_addMethod([Original class], @selector(retain), noting, "@@:");
  [[object retain] release];
  CHECK_NOTES("retain");
}
