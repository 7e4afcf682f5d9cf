// Forwards seven sends through NSInvocation.
#import <impel/NSObject.h>

@interface Proxy : NSObject
@end
@interface Proxy (Unimplemented)
- (void)work;
@end
@implementation Proxy
- (NSMethodSignature*)methodSignatureForSelector:(SEL)selector {
  return [NSMethodSignature signatureWithObjCTypes:"v@:"];
}
- (void)forwardInvocation:(NSInvocation*)invocation {
}
@end

int main(void) {
  @autoreleasepool {
    Proxy* proxy = [[Proxy new] autorelease];
    for (int count = 0; count < 7; ++count) [proxy work];
  }
}
