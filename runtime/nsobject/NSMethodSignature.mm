// There is one signature for each encoding, and it lives for ever, since callers may keep its forwarder.
// The table only grows, and takes no lock.
#include <objc/encoding.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "nsobject/internal.h"

static constinit std::atomic<void*> buckets[4096];

@implementation NSMethodSignature {
  std::string _types;
  std::optional<impel::CallLayout> _layout;
  ffi_closure* _closure;
  void* _forwarder;
  NSMethodSignature* _next;  // in its bucket
}

+ (NSMethodSignature*)signatureWithObjCTypes:(const char*)types {
  if (!types) impel::raise_invalid_argument("a method signature needs a type encoding, and was given null");
  std::atomic<void*>& bucket = buckets[std::hash<std::string_view>{}(types) % std::size(buckets)];
  NSMethodSignature* made = nil;
  // Pairs with the exchange below: a signature is complete before it can be found.
  void* first = bucket.load(std::memory_order_acquire);
  do {
    for (auto* known = static_cast<NSMethodSignature*>(first); known; known = known->_next) {
      if (known->_types != types) continue;
      [made release];
      return known;
    }
    if (!made) made = [[NSMethodSignature alloc] initWithTypes:types];
    made->_next = static_cast<NSMethodSignature*>(first);
  } while (!bucket.compare_exchange_weak(first, made, std::memory_order_acq_rel));
  return made;
}

- (instancetype)initWithTypes:(const char*)types {
  try {
    _types = types;
    _layout.emplace(types);
    _closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &_forwarder));
    if (!_closure || ffi_prep_closure_loc(_closure, _layout->interface(), impel::forward_invocation, self,
                                          _forwarder) != FFI_OK) {
      throw std::invalid_argument{"libffi could not make a closure"};
    }
  } catch (const std::invalid_argument& error) {
    [self release];
    impel::raise_invalid_argument("\"%.200s\" is not a usable method signature: %.200s", types, error.what());
  }
  return self;
}

- (instancetype)init {
  return [self initWithTypes:"v@:"];
}

- (void)dealloc {
  if (_closure) ffi_closure_free(_closure);
  [super dealloc];
}

- (const impel::CallLayout&)layout {
  return *_layout;
}
- (IMP)forwarder {
  return reinterpret_cast<IMP>(_forwarder);
}

- (NSUInteger)numberOfArguments {
  return _layout->arguments().size();
}
- (NSUInteger)frameLength {
  return _layout->frame_size();
}
- (const char*)methodReturnType {
  return _layout->result().type.c_str();
}
- (NSUInteger)methodReturnLength {
  return _layout->result().size;
}
- (BOOL)isOneway {
  return (objc_get_type_qualifiers(self.methodReturnType) & _F_ONEWAY) != 0;
}

- (const char*)getArgumentTypeAtIndex:(NSUInteger)index {
  if (index >= self.numberOfArguments) {
    impel::raise_invalid_argument("the signature \"%.200s\" has no argument %lu", _types.c_str(), index);
  }
  return _layout->arguments()[index].type.c_str();
}

// Two signatures that differ only in their frame offsets are equal.
- (BOOL)isEqual:(id)object {
  if (![object isKindOfClass:[NSMethodSignature class]]) return NO;
  const impel::CallLayout& other = [static_cast<NSMethodSignature*>(object) layout];
  const auto type = &impel::CallLayout::Value::type;
  return _layout->result().type == other.result().type &&
         std::ranges::equal(_layout->arguments(), other.arguments(), {}, type, type);
}
- (NSUInteger)hash {
  return _layout->frame_size() + _layout->arguments().size();
}

@end
