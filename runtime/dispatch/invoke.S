// The calls of <objc/message.h> that pass a method's arguments on and use no cache. Each leaves the argument
// registers as it found them, and so suits a method of any type.
#include "abi/assembly.inc"
#include "abi/offsets.h"

#define METHOD_SELECTOR (IMPEL_METHOD_IMP + 8)  // asserted in dispatch/lookup_api.cc

  .text

#ifdef __x86_64__

.macro INVOKE name, receiver, method, nil
FUNCTION \name
  test \receiver, \receiver
  jz \nil
  test \method, \method
  jz \nil
  mov IMPEL_METHOD_IMP(\method), %r11
  mov METHOD_SELECTOR(\method), \method
  jmp *%r11
END \name
.endm

INVOKE method_invoke, %rdi, %rsi, impel_return_zero
INVOKE method_invoke_stret, %rsi, %rdx, impel_return_result_address

  .hidden impel_return_result_address
FUNCTION impel_return_result_address
  mov %rdi, %rax
  ret
END impel_return_result_address

// A long double is returned on the x87 stack, which must hold exactly as many values as the caller takes.
  .hidden impel_return_x87_zero
FUNCTION impel_return_x87_zero
  fldz
  ret
END impel_return_x87_zero

  .hidden impel_return_x87_zeros
FUNCTION impel_return_x87_zeros
  fldz
  fldz
  ret
END impel_return_x87_zeros

FUNCTION objc_msgSend_fp2ret
  test %rdi, %rdi
  jz impel_return_x87_zeros
  jmp objc_msgSend@PLT
END objc_msgSend_fp2ret

// impel_forward finds out for itself whether the first argument is the address for a structure.
.irp name, _objc_msgForward, _objc_msgForward_stret
FUNCTION \name
  jmp impel_forward
END \name
.endr

#else

// A returned structure's address is in x8, so the _stret functions are the same as the others.
.irp name, method_invoke, method_invoke_stret
FUNCTION \name
  cbz x0, 1f
  cbz x1, 1f
  ldar x17, [x1, #IMPEL_METHOD_IMP]
  ldr x1, [x1, #METHOD_SELECTOR]
  br x17
1:
  b impel_return_zero
END \name
.endr

FUNCTION objc_msgSend_fp2ret
  b objc_msgSend
END objc_msgSend_fp2ret

.irp name, _objc_msgForward, _objc_msgForward_stret
FUNCTION \name
  b impel_forward
END \name
.endr

#endif
