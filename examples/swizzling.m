// Logs every call of a method, without changing its class's source or its callers.
#import <impel/NSObject.h>
#include <stdio.h>

@interface Account : NSObject
@property(readonly) int balance;
- (void)deposit:(int)amount;
@end

@implementation Account
- (void)deposit:(int)amount {
  _balance += amount;
}
@end

@interface Savings : Account
@end

@implementation Savings
@end

@implementation Savings (Logging)

+ (void)load {
  Method original = class_getInstanceMethod(self, @selector(deposit:));
  Method logged = class_getInstanceMethod(self, @selector(loggedDeposit:));
  // The method is inherited. Give this class its own first, so that the exchange leaves Account alone.
  class_addMethod(self, @selector(deposit:), method_getImplementation(original),
                  method_getTypeEncoding(original));
  method_exchangeImplementations(class_getInstanceMethod(self, @selector(deposit:)), logged);
}

- (void)loggedDeposit:(int)amount {
  [self loggedDeposit:amount];  // after the exchange, this is the original
  printf("-[%s %s] %d, balance %d\n", object_getClassName(self), sel_getName(_cmd), amount, self.balance);
}

@end

int main(void) {
  @autoreleasepool {
    Account *savings = [Savings new], *current = [Account new];
    [savings deposit:20];
    [current deposit:1000];
    [savings deposit:22];
  }
}
