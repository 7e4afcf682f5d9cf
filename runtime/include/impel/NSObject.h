// A root class, and the few classes that its methods need, for programs that have no Foundation. They behave
// as Foundation's classes of the same names do. Link libimpel-nsobject, and never together with a Foundation.
#ifndef IMPEL_NSOBJECT_H
#define IMPEL_NSOBJECT_H

#include <objc/runtime.h>

typedef long NSInteger;
typedef unsigned long NSUInteger;
typedef struct _NSZone NSZone;  // zones are ignored

#if __has_feature(objc_arc)
#define IMPEL_NOT_UNDER_ARC __attribute__((unavailable("ARC manages this")))
#else
#define IMPEL_NOT_UNDER_ARC
#endif

@class NSInvocation, NSMethodSignature, NSString;

@protocol NSObject
@property(readonly) Class superclass;
@property(readonly) NSUInteger hash;
@property(readonly, copy) NSString* description;
- (Class)class;
- (instancetype)self;
- (BOOL)isEqual:(id)object;
- (BOOL)isProxy;
- (BOOL)isKindOfClass:(Class)cls;
- (BOOL)isMemberOfClass:(Class)cls;
- (BOOL)conformsToProtocol:(Protocol*)protocol;
- (BOOL)respondsToSelector:(SEL)selector;
- (id)performSelector:(SEL)selector;
- (id)performSelector:(SEL)selector withObject:(id)object;
- (id)performSelector:(SEL)selector withObject:(id)first withObject:(id)second;
- (instancetype)retain IMPEL_NOT_UNDER_ARC;
- (oneway void)release IMPEL_NOT_UNDER_ARC;
- (instancetype)autorelease IMPEL_NOT_UNDER_ARC;
- (NSUInteger)retainCount IMPEL_NOT_UNDER_ARC;
- (NSZone*)zone IMPEL_NOT_UNDER_ARC;
@optional
@property(readonly, copy) NSString* debugDescription;
@end

@protocol NSCopying
- (id)copyWithZone:(NSZone*)zone;
@end

@protocol NSMutableCopying
- (id)mutableCopyWithZone:(NSZone*)zone;
@end

// What for-in needs of a collection.
typedef struct {
  unsigned long state;
  id __unsafe_unretained* itemsPtr;
  unsigned long* mutationsPtr;
  unsigned long extra[5];
} NSFastEnumerationState;

@protocol NSFastEnumeration
- (NSUInteger)countByEnumeratingWithState:(NSFastEnumerationState*)state
                                  objects:(id __unsafe_unretained[])buffer
                                    count:(NSUInteger)capacity;
@end

__attribute__((objc_root_class))
@interface NSObject<NSObject> {
  Class isa;
}

+ (void)load;
+ (void)initialize;

+ (instancetype)new;
+ (instancetype)alloc;
+ (instancetype)allocWithZone:(NSZone*)zone;
- (instancetype)init;
- (void)dealloc;
// These send -copyWithZone: and -mutableCopyWithZone:.
- (id)copy;
- (id)mutableCopy;

+ (Class)class;
+ (Class)superclass;
+ (NSString*)description;
+ (BOOL)isSubclassOfClass:(Class)cls;
+ (BOOL)conformsToProtocol:(Protocol*)protocol;
+ (BOOL)instancesRespondToSelector:(SEL)selector;
+ (IMP)instanceMethodForSelector:(SEL)selector;
- (IMP)methodForSelector:(SEL)selector;
+ (NSMethodSignature*)instanceMethodSignatureForSelector:(SEL)selector;

// For a message that has no method, in the order that they are tried.
+ (BOOL)resolveInstanceMethod:(SEL)selector;
+ (BOOL)resolveClassMethod:(SEL)selector;
- (id)forwardingTargetForSelector:(SEL)selector;
- (NSMethodSignature*)methodSignatureForSelector:(SEL)selector;
- (void)forwardInvocation:(NSInvocation*)invocation;
// Raises NSInvalidArgumentException.
- (void)doesNotRecognizeSelector:(SEL)selector;
@end

// Text that does not change: enough for literals, descriptions and exceptions.
@interface NSString : NSObject <NSCopying>
// Nil for a null pointer.
+ (instancetype)stringWithUTF8String:(const char*)text;
// Valid while the string lives, and until the current autorelease pool is popped.
@property(readonly) const char* UTF8String __attribute__((objc_returns_inner_pointer));
// In UTF-16 code units.
@property(readonly) NSUInteger length;
- (BOOL)isEqualToString:(NSString*)other;
@end

// The class of literals.
@interface NSConstantString : NSString
@end

// The name of the exception for a bad argument or an unknown message.
IMPEL_API NSString* const NSInvalidArgumentException;

// One that nothing catches is printed before the program ends.
@interface NSException : NSObject
+ (instancetype)exceptionWithName:(NSString*)name reason:(NSString*)reason userInfo:(id)userInfo;
- (instancetype)initWithName:(NSString*)name reason:(NSString*)reason userInfo:(id)userInfo;
@property(readonly, nonatomic, copy) NSString* name;
@property(readonly, nonatomic, copy) NSString* reason;
@property(readonly, nonatomic, retain) id userInfo;
- (void)raise __attribute__((noreturn));
@end

// A method's types. Arguments 0 and 1 are `self` and `_cmd`; a bad index raises NSInvalidArgumentException.
@interface NSMethodSignature : NSObject
// Raises NSInvalidArgumentException if the encoding is malformed.
+ (NSMethodSignature*)signatureWithObjCTypes:(const char*)types;
@property(readonly) NSUInteger numberOfArguments;
@property(readonly) NSUInteger frameLength;
@property(readonly) const char* methodReturnType;
@property(readonly) NSUInteger methodReturnLength;
- (const char*)getArgumentTypeAtIndex:(NSUInteger)index;
- (BOOL)isOneway;
@end

// A message as an object. Values are copied in and out by address.
@interface NSInvocation : NSObject
+ (NSInvocation*)invocationWithMethodSignature:(NSMethodSignature*)signature;
@property(readonly, nonatomic, retain) NSMethodSignature* methodSignature;
@property(nonatomic, assign) id target;
@property(nonatomic) SEL selector;
- (void)getArgument:(void*)value atIndex:(NSInteger)index;
- (void)setArgument:(void*)value atIndex:(NSInteger)index;
- (void)getReturnValue:(void*)value;
- (void)setReturnValue:(void*)value;
// From now on the invocation retains objects, and copies blocks and C strings, among its arguments and
// result.
- (void)retainArguments;
@property(readonly, nonatomic) BOOL argumentsRetained;
- (void)invoke;
- (void)invokeWithTarget:(id)target;
@end

#endif
