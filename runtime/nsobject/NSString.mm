#import <impel/NSObject.h>

#include <cstring>
#include <locale>
#include <string>
#include <string_view>

// A string made at run time. Its text follows its ivars.
@interface ImpelHeapString : NSString
@end

// A literal of up to eight ASCII characters, which the compiler packs into the pointer.
@interface ImpelTinyString : NSString
@end

@implementation NSString

+ (instancetype)stringWithUTF8String:(const char*)text {
  if (!text) return nil;
  const std::size_t size = std::strlen(text) + 1;
  id string = class_createInstance([ImpelHeapString class], size);
  std::memcpy(object_getIndexedIvars(string), text, size);
  return [string autorelease];
}

- (const char*)UTF8String {
  return "";
}

- (NSUInteger)length {
  NSUInteger units = 0;
  for (const unsigned char byte : std::string_view{self.UTF8String}) {
    const bool starts_character = (byte & 0xc0) != 0x80;
    const bool needs_surrogates = byte >= 0xf0;
    units += starts_character + needs_surrogates;
  }
  return units;
}

- (BOOL)isEqualToString:(NSString*)other {
  return other && std::strcmp(self.UTF8String, other.UTF8String) == 0;
}
- (BOOL)isEqual:(id)object {
  return [object isKindOfClass:[NSString class]] && [self isEqualToString:object];
}
- (NSUInteger)hash {
  return std::hash<std::string_view>{}(self.UTF8String);
}
- (NSString*)description {
  return self;
}
- (id)copyWithZone:(NSZone*)zone {
  return [self retain];
}

@end

@implementation ImpelHeapString

- (const char*)UTF8String {
  return static_cast<const char*>(object_getIndexedIvars(self));
}

@end

// The ivars are as the compiler lays a literal out.
@implementation NSConstantString {
  uint32_t _encoding;  // 0 for ASCII, 2 for UTF-16
  uint32_t _length;
  uint32_t _size;
  uint32_t _hash;
  const void* _characters;
}

- (const char*)UTF8String {
  if (_encoding == 0) return static_cast<const char*>(_characters);
  const auto* from = static_cast<const char16_t*>(_characters);
  std::u8string text(std::size_t{_length} * 3, u8'\0');
  char8_t* to = text.data();
  std::mbstate_t state{};
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, from, from + _length, from, to, to + text.size(), to);
  return [NSString stringWithUTF8String:reinterpret_cast<const char*>(text.c_str())].UTF8String;
}

- (NSUInteger)length {
  return _length;
}

// A literal has no reference count.
- (instancetype)retain {
  return self;
}
- (oneway void)release {
}
- (instancetype)autorelease {
  return self;
}
- (NSUInteger)retainCount {
  return ULONG_MAX;
}

@end

// The characters take seven bits each, from the top of the pointer down. The length is just above the tag.
@implementation ImpelTinyString

+ (void)load {
  objc_registerSmallObjectClass_np(self, 4);
}

- (NSUInteger)length {
  return reinterpret_cast<uintptr_t>(self) >> OBJC_SMALL_OBJECT_SHIFT & 0xf;
}

- (const char*)UTF8String {
  char text[9] = {};
  for (int i = 0; i < 8; ++i) text[i] = reinterpret_cast<uintptr_t>(self) >> (57 - 7 * i) & 0x7f;
  return [NSString stringWithUTF8String:text].UTF8String;
}

- (NSUInteger)retainCount {
  return ULONG_MAX;
}

@end
