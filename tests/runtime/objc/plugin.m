// Opened while the program runs. The order of the definitions is not the order in which they must load.
#import "plugin.h"

@interface Host (Plugin) <Plugged>
@end
@implementation Host (Plugin)
+ (void)load {
  note("Host(Plugin)");
}
- (int)first {
  return 2;
}
- (int)second {
  return 2;
}
+ (int)first {
  return 2;
}
@end

@interface GuestChild : Guest
@end
@implementation GuestChild
+ (void)load {
  note("GuestChild");
}
@end

// Has no +load, and does not inherit one.
@interface QuietGuest : Guest
@end
@implementation QuietGuest
@end

@interface Guest (Plugin)
@end
@implementation Guest (Plugin)
+ (void)load {
  note("Guest(Plugin)");
}
+ (Protocol*)plugged {
  return @protocol(Plugged);
}
@end

@implementation Guest {
  long _own;
}
+ (void)load {
  note("Guest");
}
- (long)own {
  return _own;
}
- (void)setOwn:(long)value {
  _own = value;
}
@end
