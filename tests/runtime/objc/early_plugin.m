// A category whose class is in an image that is opened later.
#import "plugin.h"

@interface Guest (Early)
@end
@implementation Guest (Early)
+ (void)load {
  note("Guest(Early)");
}
- (int)first {
  return 3;
}
@end
