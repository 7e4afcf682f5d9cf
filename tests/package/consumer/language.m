// Blocks and weak references compile only with Impel's flags.
#include <objc/runtime.h>
#include <stdio.h>

__attribute__((objc_root_class))
@interface Oracle {
  Class isa;
}
@end

@implementation Oracle
+ (int)answer {
  return 42;
}
@end

int main(void) {
  __weak id oracle = objc_getClass("Oracle");
  int (^ask)(void) = ^{
    return [oracle answer];
  };
  printf("%d\n", ask());
}
