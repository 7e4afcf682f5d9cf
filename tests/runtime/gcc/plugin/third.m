#import "plugin.h"

@implementation Late
LOADS("Late")
ORIGIN("class")
@end

@implementation Late (Third)
LOADS("Late(Third)")
ORIGIN("third")
@end

// The program has a class of this name already.
@interface Twice : Root
@end

@implementation Twice
ORIGIN("plugin")
@end
