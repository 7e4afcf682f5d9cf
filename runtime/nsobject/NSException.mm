#import <impel/NSObject.h>
#include <objc/hooks.h>

#include <cstdarg>
#include <cstdio>

#include "nsobject/internal.h"

NSString* const NSInvalidArgumentException = @"NSInvalidArgumentException";

static void print_uncaught(id object) {
  Class cls = object_getClass(object);
  if (!class_respondsToSelector(cls, @selector(isKindOfClass:)) ||
      ![object isKindOfClass:[NSException class]]) {
    return;
  }
  NSException* exception = object;
  std::fprintf(stderr, "%s: %s\n", (exception.name ?: @"(no name)").UTF8String,
               (exception.reason ?: @"(no reason)").UTF8String);
}

@implementation NSException

+ (void)load {
  if (!_objc_unexpected_exception) _objc_unexpected_exception = print_uncaught;
}

+ (instancetype)exceptionWithName:(NSString*)name reason:(NSString*)reason userInfo:(id)userInfo {
  return [[[self alloc] initWithName:name reason:reason userInfo:userInfo] autorelease];
}

- (instancetype)initWithName:(NSString*)name reason:(NSString*)reason userInfo:(id)userInfo {
  if ((self = [super init])) {
    _name = [name copy];
    _reason = [reason copy];
    _userInfo = [userInfo retain];
  }
  return self;
}

- (void)dealloc {
  [_name release];
  [_reason release];
  [_userInfo release];
  [super dealloc];
}

- (NSString*)description {
  return _reason ?: _name ?: [super description];
}

- (void)raise {
  @throw self;
}

@end

void impel::raise_invalid_argument(const char* format, ...) {
  char reason[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  @throw [NSException exceptionWithName:NSInvalidArgumentException
                                 reason:[NSString stringWithUTF8String:reason]
                               userInfo:nil];
}
