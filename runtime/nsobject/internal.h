// What this library's classes share, and programs do not see.
#pragma once

#import <impel/NSObject.h>

#include "nsobject/call_layout.h"

@interface NSMethodSignature ()
- (const impel::CallLayout&)layout __attribute__((objc_direct));
// A function of this signature that turns its call into -forwardInvocation:. Valid for ever.
- (IMP)forwarder __attribute__((objc_direct));
@end

namespace impel {

// Raises NSInvalidArgumentException, with a reason formatted as by printf.
[[noreturn]] void raise_invalid_argument(const char* format, ...) __attribute__((format(printf, 1, 2)));

// The forwarder's body, as libffi calls it. `signature` is the NSMethodSignature.
void forward_invocation(ffi_cif*, void* result, void** arguments, void* signature);

}  // namespace impel
