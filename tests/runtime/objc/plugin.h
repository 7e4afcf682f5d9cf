// What the test program and the images that it opens share.
#pragma once

#import "check.h"

// Its ivars are declared only in its implementation, so a subclass's compiler cannot count them.
@interface Host : NSObject
- (int)first;
- (int)second;
+ (int)first;
- (void)fill;
@end

@interface Guest : Host
- (long)own;
- (void)setOwn:(long)value;
@end

@protocol Plugged
@optional
- (int)plugged;
@end
