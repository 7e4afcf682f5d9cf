// The program that test_gdb.py debugs. It finds its lines by the comments at their ends.
#include <impel/NSObject.h>

typedef struct {
  double x, y;
} Point;

typedef struct {
  long values[8];
} Large;

@interface Animal : NSObject {
  int legs;
  NSString* name;
}
@end

@implementation Animal
- (instancetype)init {
  legs = 4;  // init
  name = @"Rex of the long name";
  return self;
}
- (int)legs {
  return legs;  // legs
}
@end

@interface Dog : Animal {
  unsigned trained : 1;
  int mood : 4;
  Point place;
  Dog* companion;
}
@end

@implementation Dog
- (Dog*)settle {
  trained = 1;  // settle
  mood = -3;
  place = (Point){1.5, 2.5};
  companion = self;
  return self;  // settled
}
- (Large)large {
  return (Large){{1}};  // large
}
- (NSString*)description {
  return @"a good dog";
}
@end

int main(void) {
  Dog* dog = [[Dog alloc] init];  // first send
  Dog* nobody = nil;
  [nobody settle];                 // to nil
  [dog hash];                      // to the library
  int legs = [[dog settle] legs];  // two sends
  [dog large];                     // by memory
  [dog respondsToSelector:@selector(fly)];
  return legs - 4;  // end
}
