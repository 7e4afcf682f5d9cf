// The three chances that an object gets with a message that it has no method for.
#import <impel/NSObject.h>
#include <stdio.h>

@protocol Greeting
@optional
- (void)wave;
- (void)greet:(const char*)name;
- (int)volume:(int)level;
@end

@interface Speaker : NSObject <Greeting>
@end

@implementation Speaker
- (void)greet:(const char*)name {
  printf("hello, %s\n", name);
}
- (int)volume:(int)level {
  printf("volume set to %d\n", level);
  return level;
}
@end

@interface Agent : NSObject <Greeting>
@property(retain) Speaker* speaker;
@end

@implementation Agent

// 1. Add the method. Later sends find it as they would any other.
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  if (!sel_isEqual(selector, @selector(wave))) return [super resolveInstanceMethod:selector];
  IMP wave = imp_implementationWithBlock(^(id receiver) {
    puts("waving");
  });
  return class_addMethod(self, selector, wave, "v@:");
}

// 2. Name another receiver.
- (id)forwardingTargetForSelector:(SEL)selector {
  return sel_isEqual(selector, @selector(greet:)) ? self.speaker : nil;
}

// 3. Take the message as an object, and do anything with it.
- (NSMethodSignature*)methodSignatureForSelector:(SEL)selector {
  return [self.speaker methodSignatureForSelector:selector];
}
- (void)forwardInvocation:(NSInvocation*)invocation {
  int level;
  [invocation getArgument:&level atIndex:2];
  if (level > 10) level = 10;
  [invocation setArgument:&level atIndex:2];
  [invocation invokeWithTarget:self.speaker];
}

@end

int main(void) {
  @autoreleasepool {
    Agent* agent = [Agent new];
    agent.speaker = [Speaker new];
    [agent wave];
    [agent greet:"world"];
    printf("asked for 11, got %d\n", [agent volume:11]);
    @try {
      (void)[agent copy];
    } @catch (NSException* exception) {
      printf("caught %s\n", exception.name.UTF8String);
    }
  }
}
