#import "plugin.h"

@protocol Plugged
- (void)plug;
@end

@interface Host (Second) <Plugged>
@end

@implementation Host (Second)
LOADS("Host(Second)")
ORIGIN("plugin")
- (void)plug {
}
@end

@implementation Late (Second)
LOADS("Late(Second)")
ORIGIN("second")
@end

@interface Sibling : Host
@end

@implementation Sibling
LOADS("Sibling")
@end
