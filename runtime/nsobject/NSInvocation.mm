// Invocations, and the second stage of forwarding, which makes them.
#include <Block.h>
#include <impel/selector.h>
#include <objc/encoding.h>
#include <objc/hooks.h>
#include <objc/objc-arc.h>

#include <cstring>
#include <utility>

#include "nsobject/internal.h"

using Value = impel::CallLayout::Value;

namespace {

enum class Ownership { kNone, kObject, kBlock, kString };

Ownership ownership_of(const Value& value) {
  const char* type = objc_skip_type_qualifiers(value.type.c_str());
  if (type[0] == _C_ID) return type[1] == '?' ? Ownership::kBlock : Ownership::kObject;
  return type[0] == _C_CHARPTR ? Ownership::kString : Ownership::kNone;
}

// The record of `selector` that the receiver's method `asked` can compare with its own @selector() by ==.
SEL as_written_in(id receiver, SEL asked, SEL selector) {
  const IMP method = class_getMethodImplementation(object_getClass(receiver), asked);  // which is not a send
  return impel_selector_for_code(selector, reinterpret_cast<void*>(method));
}

// The runtime asks this last for a missing method. If it returns null, -doesNotRecognizeSelector: is sent.
IMP find_forwarder(id receiver, SEL selector) {
  Class cls = object_getClass(receiver);
  if (objc_get_slot2(cls, @selector(methodSignatureForSelector:), nullptr) &&
      objc_get_slot2(cls, @selector(forwardInvocation:), nullptr)) {
    selector = as_written_in(receiver, @selector(methodSignatureForSelector:), selector);
    return [[receiver methodSignatureForSelector:selector] forwarder];
  }
  return nullptr;
}

}  // namespace

@implementation NSInvocation {
  const impel::CallLayout* _layout;
  std::vector<std::byte> _frame;
  // Kept until the invocation ends, since a caller may still hold a value that has been replaced.
  std::vector<id> _retained;
}

+ (void)load {
  __objc_msg_forward2 = find_forwarder;
}

+ (NSInvocation*)invocationWithMethodSignature:(NSMethodSignature*)signature {
  return [[[self alloc] initWithMethodSignature:signature] autorelease];
}

- (instancetype)init {
  return [self initWithMethodSignature:nil];
}

- (instancetype)initWithMethodSignature:(NSMethodSignature*)signature {
  if (signature.numberOfArguments < 2 || [signature layout].arguments()[0].size != sizeof(id) ||
      [signature layout].arguments()[1].size != sizeof(SEL)) {
    [self release];
    impel::raise_invalid_argument("an invocation needs a method signature that starts with self and _cmd");
  }
  _methodSignature = [signature retain];
  _layout = &[signature layout];
  _frame.resize(_layout->frame_size());
  return self;
}

- (void)dealloc {
  for (id object : _retained) objc_release(object);
  [_methodSignature release];
  [super dealloc];
}

#pragma mark Values

// As in Foundation, -1 is the result.
- (const Value&)valueAtIndex:(NSInteger)index __attribute__((objc_direct)) {
  if (index == -1) return _layout->result();
  if (index < 0 || index >= std::ssize(_layout->arguments())) {
    impel::raise_invalid_argument("an invocation of %zu arguments has no argument %ld",
                                  _layout->arguments().size(), index);
  }
  return _layout->arguments()[index];
}

- (void)retainValue:(const Value&)value __attribute__((objc_direct)) {
  const Ownership ownership = ownership_of(value);
  void*& pointer = *reinterpret_cast<void**>(&_frame[value.offset]);
  if (ownership == Ownership::kNone || !pointer) return;
  if (ownership == Ownership::kString) {
    NSString* copy = [NSString stringWithUTF8String:static_cast<const char*>(pointer)];
    _retained.push_back([copy retain]);
    pointer = const_cast<char*>(copy.UTF8String);
  } else {
    pointer = ownership == Ownership::kBlock ? _Block_copy(pointer) : objc_retain(static_cast<id>(pointer));
    _retained.push_back(static_cast<id>(pointer));
  }
}

- (void)retainArguments {
  if (std::exchange(_argumentsRetained, YES)) return;
  for (const Value& argument : _layout->arguments()) [self retainValue:argument];
  [self retainValue:_layout->result()];
}

- (void)getArgument:(void*)buffer atIndex:(NSInteger)index {
  const Value& value = [self valueAtIndex:index];
  if (value.size == 0) return;
  if (!buffer) impel::raise_invalid_argument("an invocation was given a null address for a value");
  std::memcpy(buffer, &_frame[value.offset], value.size);
}

- (void)setArgument:(void*)buffer atIndex:(NSInteger)index {
  const Value& value = [self valueAtIndex:index];
  if (value.size == 0) return;
  if (!buffer) impel::raise_invalid_argument("an invocation was given a null address for a value");
  std::memcpy(&_frame[value.offset], buffer, value.size);
  if (_argumentsRetained) [self retainValue:value];
}

- (void)getReturnValue:(void*)buffer {
  [self getArgument:buffer atIndex:-1];
}
- (void)setReturnValue:(void*)buffer {
  [self setArgument:buffer atIndex:-1];
}

- (id)target {
  id target;
  [self getArgument:&target atIndex:0];
  return target;
}
- (void)setTarget:(id)target {
  [self setArgument:&target atIndex:0];
}
- (SEL)selector {
  SEL selector;
  [self getArgument:&selector atIndex:1];
  return selector;
}
- (void)setSelector:(SEL)selector {
  [self setArgument:&selector atIndex:1];
}

#pragma mark Sending

- (void)invokeWithTarget:(id)target {
  self.target = target;
  [self invoke];
}

- (void)invoke {
  const Value& result = _layout->result();
  if (!self.target) {
    std::memset(&_frame[result.offset], 0, result.size);
    return;
  }
  if (!self.selector) impel::raise_invalid_argument("an invocation was invoked with no selector");
  // The call works on a copy: the lookup may choose another receiver, and a method may change a large
  // argument, which libffi can hand over in place.
  std::vector<std::byte> frame = _frame;
  IMP method = objc_msg_lookup2(reinterpret_cast<id*>(&frame[_layout->arguments()[0].offset]), self.selector);
  _layout->call(reinterpret_cast<void (*)()>(method), frame.data());
  [self setReturnValue:&frame[result.offset]];
}

void impel::forward_invocation(ffi_cif*, void* result, void** arguments, void* signature) {
  NSInvocation* invocation =
      [[NSInvocation alloc] initWithMethodSignature:static_cast<NSMethodSignature*>(signature)];
  @try {
    invocation->_layout->receive_arguments(arguments, invocation->_frame.data());
    id target = invocation.target;
    invocation.selector = as_written_in(target, @selector(forwardInvocation:), invocation.selector);
    [target forwardInvocation:invocation];
    invocation->_layout->return_result(invocation->_frame.data(), result);
    // The invocation is autoreleased, not released, since it may be the only owner of the result.
    if (invocation.argumentsRetained) [[invocation retain] autorelease];
  } @finally {
    [invocation release];
  }
}

@end
