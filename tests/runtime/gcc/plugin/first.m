#import "plugin.h"

@implementation Early
LOADS("Early")
- (const char*)origin {
  return [super origin];
}
+ (id)greeting {
  return @"hello";
}
@end

@implementation Late (First)
LOADS("Late(First)")
ORIGIN("first")
@end
