// The classes of <impel/NSObject.h>.
#import "check.h"

#include <Block.h>

@interface Joiner : NSObject
@end
@implementation Joiner
- (id)first:(id)first second:(id)second {
  return second;
}
- (id)keep:(id)object text:(const char*)text block:(int (^)(void))block {
  note(text);
  CHECK(block() == 6);
  return [[Tracked newNamed:"result"] autorelease];
}
@end

TEST(the_nsobject_protocol) {
  Joiner *object = [[Joiner new] autorelease], *other = [[Joiner new] autorelease];
  CHECK([object isEqual:object] && ![object isEqual:other] && object.hash != other.hash);
  CHECK([object self] == object && ![object isProxy] && object.superclass == [NSObject class]);
  CHECK([object conformsToProtocol:@protocol(NSObject)] && ![object conformsToProtocol:@protocol(NSCopying)]);
  CHECK([Joiner instancesRespondToSelector:@selector(first:second:)]);
  CHECK(![Joiner respondsToSelector:@selector(first:second:)] && [Joiner respondsToSelector:@selector(new)]);
  CHECK([object performSelector:@selector(self)] == object);
  CHECK([object performSelector:@selector(first:second:) withObject:object withObject:other] == other);
  CHECK_RAISES("unrecognized selector", [object performSelector:NULL]);
  CHECK_RAISES("-[Joiner copyWithZone:]", [object copy]);

  char expected[64];
  snprintf(expected, sizeof expected, "<Joiner: %p>", (void*)object);
  CHECK_TEXT(object.debugDescription.UTF8String, expected);
  CHECK_TEXT([Joiner description].UTF8String, "Joiner");
}

TEST(literals_of_every_form_are_strings) {
  CHECK_TEXT(@"".UTF8String, "");
  CHECK_TEXT(@"8 chars!".UTF8String, "8 chars!");
  CHECK_TEXT(@"more than eight".UTF8String, "more than eight");
  CHECK_TEXT(@"é😀".UTF8String, "é😀");
  CHECK(@"8 chars!".length == 8 && @"more than eight".length == 15 && @"é😀".length == 3);
  NSString* made = [NSString stringWithUTF8String:"é😀"];
  CHECK([made isEqual:@"é😀"] && made.hash == @"é😀".hash && made.length == 3 && ![made isEqual:@"e"]);
  CHECK([[@"more than eight" copy] autorelease] == [[@"more than eight" retain] autorelease]);
  CHECK([[[@"tiny" copy] autorelease] isEqualToString:@"tiny"]);
}

TEST(protocols_are_objects) {
  id protocol = [[(id) @protocol(NSCopying) retain] autorelease];
  CHECK([protocol isKindOfClass:[NSObject class]] && [protocol isEqual:objc_getProtocol("NSCopying")]);
}

TEST(a_signature_describes_its_types) {
  NSMethodSignature* signature = [NSMethodSignature signatureWithObjCTypes:"Vv40@0:8r*16{P=dd}24"];
  CHECK(signature.numberOfArguments == 4 && signature.methodReturnLength == 0 && [signature isOneway]);
  CHECK_TEXT([signature getArgumentTypeAtIndex:2], "r*");
  CHECK_TEXT([signature getArgumentTypeAtIndex:3], "{P=dd}");
  CHECK([signature isEqual:[NSMethodSignature signatureWithObjCTypes:"Vv@:r*{P=dd}"]]);
  CHECK(![signature isEqual:[NSMethodSignature signatureWithObjCTypes:"Vv@:r*i"]]);
  CHECK_RAISES("no argument 4", [signature getArgumentTypeAtIndex:4]);
  CHECK([Joiner instanceMethodSignatureForSelector:sel_registerName("absent")] == nil);
}

TEST(a_bad_signature_is_refused) {
  CHECK_RAISES("null", [NSMethodSignature signatureWithObjCTypes:NULL]);
  CHECK_RAISES("no result type", [NSMethodSignature signatureWithObjCTypes:""]);
  CHECK_RAISES("malformed at {P=d", [NSMethodSignature signatureWithObjCTypes:"v@:{P=d"]);
  CHECK_RAISES("malformed at z", [NSMethodSignature signatureWithObjCTypes:"v@:z"]);
  CHECK_RAISES("1 MiB", [NSMethodSignature signatureWithObjCTypes:"v@:{H=[99999999999i]}"]);
  CHECK_RAISES("self and _cmd", [NSInvocation invocationWithMethodSignature:nil]);
  CHECK_RAISES("self and _cmd",
               [NSInvocation invocationWithMethodSignature:[NSMethodSignature signatureWithObjCTypes:"vcc"]]);
}

static NSInvocation* invocation_of(SEL selector) {
  NSInvocation* invocation =
      [NSInvocation invocationWithMethodSignature:[Joiner instanceMethodSignatureForSelector:selector]];
  invocation.selector = selector;
  return invocation;
}

TEST(an_invocation_can_own_its_values) {
  NSInvocation* invocation;
  @autoreleasepool {
    invocation = [invocation_of(@selector(keep:text:block:)) retain];
    id object = [[Tracked newNamed:"argument"] autorelease];
    char buffer[] = "text", *text = buffer;
    int six = 6;
    id block = ^{
      return six;
    };
    [invocation setArgument:&object atIndex:2];
    [invocation retainArguments];
    [invocation setArgument:&text atIndex:3];
    [invocation setArgument:&block atIndex:4];
    invocation.target = [[Joiner new] autorelease];
    buffer[0] = 'n';
  }
  @autoreleasepool {
    [invocation invoke];
  }
  CHECK_NOTES("text");
  [invocation release];
  CHECK_NOTES("argument result");
}

TEST(an_invocation_checks_its_use) {
  NSInvocation* invocation = invocation_of(@selector(first:second:));
  id result = invocation;
  [invocation setReturnValue:&result];
  [invocation invoke];
  [invocation getReturnValue:&result];
  CHECK(result == nil);
  CHECK_RAISES("no argument 4", [invocation setArgument:&(id){nil} atIndex:4]);
  CHECK_RAISES("null address", [invocation getArgument:NULL atIndex:2]);
}

@interface Numbers : NSObject <NSFastEnumeration> {
 @public
  unsigned long changes;
}
@end
@implementation Numbers
- (NSUInteger)countByEnumeratingWithState:(NSFastEnumerationState*)state
                                  objects:(id[])buffer
                                    count:(NSUInteger)capacity {
  buffer[0] = @"one";
  buffer[1] = @"two";
  state->itemsPtr = buffer;
  state->mutationsPtr = &changes;
  return state->state++ == 0 ? 2 : 0;
}
@end

TEST(a_change_during_enumeration_ends_the_program) {
  Numbers* numbers = [[Numbers new] autorelease];
  for (NSString* number in numbers) note(number.UTF8String);
  CHECK_NOTES("one two");
  CHECK(aborts_saying("Numbers changed", ^{
    for (__attribute__((unused)) id number in numbers) ++numbers->changes;
  }));
}
