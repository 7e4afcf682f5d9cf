// A category cannot add an ivar, but it can keep a property's value as an associated object.
#import <impel/NSObject.h>
#include <stdio.h>

@interface Note : NSObject
@property(copy) NSString* text;
@end

@implementation Note
- (void)dealloc {
  printf("note \"%s\" released\n", _text.UTF8String);
}
@end

@interface NSObject (Notes)
@property(retain) Note* note;
@end

@implementation NSObject (Notes)
- (Note*)note {
  return objc_getAssociatedObject(self, _cmd);
}
- (void)setNote:(Note*)note {
  objc_setAssociatedObject(self, @selector(note), note, OBJC_ASSOCIATION_RETAIN);
}
@end

int main(void) {
  @autoreleasepool {
    NSObject* parcel = [NSObject new];
    parcel.note = [Note new];
    parcel.note.text = @"fragile";
    printf("the parcel says \"%s\"\n", parcel.note.text.UTF8String);
  }
  puts("the parcel is gone");
}
