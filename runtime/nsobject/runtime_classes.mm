// Makes the runtime's own objects, blocks and protocols, into NSObjects.
#include <Block.h>
#import <impel/NSObject.h>

IMPEL_API BOOL objc_create_block_classes_as_subclasses_of(Class superclass);

namespace {

id copy_block(id block, SEL) { return static_cast<id>(_Block_copy(block)); }
id itself(id object, SEL) { return object; }
void do_nothing(id, SEL) {}
NSUInteger uncounted(id, SEL) { return ULONG_MAX; }

// Overrides NSObject's method, or gives the class one with the types of NSString's.
template <class Function>
void override(Class cls, SEL selector, Function* function) {
  const char* types = method_getTypeEncoding(class_getInstanceMethod(objc_lookUpClass("NSString"), selector));
  class_addMethod(cls, selector, reinterpret_cast<IMP>(function), types);
}

}  // namespace

@interface NSObject (ImpelRuntimeClasses)
@end

@implementation NSObject (ImpelRuntimeClasses)

+ (void)load {
  objc_create_block_classes_as_subclasses_of(self);
  Class block = objc_lookUpClass("_NSBlock");
  override(block, @selector(copyWithZone:), copy_block);
  class_addProtocol(block, @protocol(NSCopying));
  // As on Apple's platforms, retaining does not move a block off the stack.
  Class stack_block = objc_lookUpClass("_NSConcreteStackBlock");
  override(stack_block, @selector(retain), itself);
  override(stack_block, @selector(autorelease), itself);
  override(stack_block, @selector(release), do_nothing);
  override(stack_block, @selector(retainCount), uncounted);

  class_setSuperclass(objc_lookUpClass("Protocol"), self);
}

@end
