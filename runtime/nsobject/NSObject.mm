#import <impel/NSObject.h>
#include <objc/objc-arc.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "nsobject/internal.h"

// Unlike objc_autorelease(), never sends -autorelease.
IMPEL_API id _objc_rootAutorelease(id object);

namespace {

bool inherits(Class cls, Class ancestor) {
  while (cls && cls != ancestor) cls = class_getSuperclass(cls);
  return cls != Nil;
}

// Unlike object_getClass(), this sees the methods that were added to this object alone.
Class dispatching_class(id object) {
  const bool is_small = reinterpret_cast<uintptr_t>(object) % (OBJC_SMALL_OBJECT_MASK + 1) != 0;
  return is_small ? object_getClass(object) : *reinterpret_cast<Class*>(object);
}

NSMethodSignature* signature_of(Class cls, SEL selector) {
  // Unlike class_getInstanceMethod(), this asks no resolver. A message that is being forwarded has asked it.
  const char* types =
      method_getTypeEncoding(reinterpret_cast<Method>(objc_get_slot2(cls, selector, nullptr)));
  if (!types) return nil;
  NSMethodSignature* signature = [NSMethodSignature signatureWithObjCTypes:types];
  const char* name = sel_getName(selector);
  const NSUInteger colons = std::count(name, name + std::strlen(name), ':');
  // The compiler writes no type for a vector, so the signature has too few arguments. Frame offsets show that
  // the encoding is the compiler's, and not one that was written by hand.
  if (signature.numberOfArguments < colons + 2 && std::strpbrk(types, "0123456789")) {
    impel::raise_invalid_argument("%s of %s has no signature: a vector argument has no type encoding", name,
                                  class_getName(cls));
  }
  return signature;
}

template <class... Objects>
id perform(id receiver, SEL selector, Objects... objects) {
  if (!selector) [receiver doesNotRecognizeSelector:selector];
  return reinterpret_cast<id (*)(id, SEL, Objects...)>(objc_msgSend)(receiver, selector, objects...);
}

}  // namespace

// A class that has no class method for a message uses the instance method here, so most serve both.
@implementation NSObject

// These two let the runtime count references and allocate without a message, until a subclass overrides that.
- (void)_ARCCompliantRetainRelease {
}
+ (void)_TrivialAllocInit {
}

+ (void)load {
}
+ (void)initialize {
}

#pragma mark Lifetime

+ (instancetype)new {
  return [[self alloc] init];
}
+ (instancetype)alloc {
  return [self allocWithZone:nullptr];
}
+ (instancetype)allocWithZone:(NSZone*)zone {
  return class_createInstance(self, 0);
}
- (instancetype)init {
  return self;
}
- (void)dealloc {
  object_dispose(self);
}
- (NSZone*)zone {
  return nullptr;
}
- (id)copy {
  return [static_cast<id<NSCopying>>(self) copyWithZone:nullptr];
}
- (id)mutableCopy {
  return [static_cast<id<NSMutableCopying>>(self) mutableCopyWithZone:nullptr];
}

- (instancetype)retain {
  return objc_retain_fast_np(self);
}
- (oneway void)release {
  objc_release_fast_np(self);
}
- (instancetype)autorelease {
  return _objc_rootAutorelease(self);
}
- (NSUInteger)retainCount {
  return object_getRetainCount_np(self);
}

// A class lives for ever.
+ (id)retain {
  return self;
}
+ (oneway void)release {
}
+ (id)autorelease {
  return self;
}
+ (NSUInteger)retainCount {
  return ULONG_MAX;
}
+ (id)copyWithZone:(NSZone*)zone {
  return self;
}
+ (void)dealloc {
}

#pragma mark Identity

- (instancetype)self {
  return self;
}
- (BOOL)isEqual:(id)object {
  return self == object;
}
- (NSUInteger)hash {
  return reinterpret_cast<NSUInteger>(self);
}
- (BOOL)isProxy {
  return NO;
}
+ (NSString*)description {
  return [NSString stringWithUTF8String:class_getName(self)];
}
- (NSString*)description {
  char address[32];
  std::snprintf(address, sizeof address, ": %p>", static_cast<void*>(self));
  return [NSString stringWithUTF8String:(std::string{"<"} + class_getName([self class]) + address).c_str()];
}
- (NSString*)debugDescription {
  return [self description];
}

#pragma mark Classes and protocols

+ (Class)class {
  return self;
}
- (Class)class {
  return object_getClass(self);
}
+ (Class)superclass {
  return class_getSuperclass(self);
}
- (Class)superclass {
  return class_getSuperclass([self class]);
}
- (BOOL)isKindOfClass:(Class)cls {
  return inherits(object_getClass(self), cls);
}
- (BOOL)isMemberOfClass:(Class)cls {
  return object_getClass(self) == cls;
}
+ (BOOL)isSubclassOfClass:(Class)cls {
  return inherits(self, cls);
}
+ (BOOL)conformsToProtocol:(Protocol*)protocol {
  return class_conformsToProtocol(self, protocol);
}
- (BOOL)conformsToProtocol:(Protocol*)protocol {
  return [[self class] conformsToProtocol:protocol];
}

#pragma mark Methods

+ (BOOL)instancesRespondToSelector:(SEL)selector {
  return class_respondsToSelector(self, selector);
}
- (BOOL)respondsToSelector:(SEL)selector {
  return class_respondsToSelector(dispatching_class(self), selector);
}
+ (IMP)instanceMethodForSelector:(SEL)selector {
  return class_getMethodImplementation(self, selector);
}
- (IMP)methodForSelector:(SEL)selector {
  return class_getMethodImplementation(dispatching_class(self), selector);
}
+ (NSMethodSignature*)instanceMethodSignatureForSelector:(SEL)selector {
  return signature_of(self, selector);
}
- (NSMethodSignature*)methodSignatureForSelector:(SEL)selector {
  return signature_of(dispatching_class(self), selector);
}
- (id)performSelector:(SEL)selector {
  return perform(self, selector);
}
- (id)performSelector:(SEL)selector withObject:(id)object {
  return perform(self, selector, object);
}
- (id)performSelector:(SEL)selector withObject:(id)first withObject:(id)second {
  return perform(self, selector, first, second);
}

#pragma mark Messages that have no method

+ (BOOL)resolveInstanceMethod:(SEL)selector {
  return NO;
}
+ (BOOL)resolveClassMethod:(SEL)selector {
  return NO;
}
- (id)forwardingTargetForSelector:(SEL)selector {
  return nil;
}
- (void)forwardInvocation:(NSInvocation*)invocation {
  [self doesNotRecognizeSelector:invocation.selector];
}
- (void)doesNotRecognizeSelector:(SEL)selector {
  const bool is_class = class_isMetaClass(object_getClass(self));
  impel::raise_invalid_argument("%c[%s %s]: unrecognized selector sent to %s %p", is_class ? '+' : '-',
                                object_getClassName(self), sel_getName(selector),
                                is_class ? "class" : "instance", static_cast<void*>(self));
}

@end
