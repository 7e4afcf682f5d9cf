// Saves a message's arguments as gcc's __builtin_apply_args() does, calls impel_gcc_forward, and returns its
// result as __builtin_return() does. clang has neither. The offsets are those in gcc's output for them.
#include "abi/assembly.inc"

  .text
  .hidden impel_gcc_forward_entry, impel_gcc_forward_entry_stret

#ifdef __x86_64__

.macro ENTRY name, receiver, selector
FUNCTION \name
  sub $200, %rsp
  .cfi_adjust_cfa_offset 200
  mov %rax, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %rsi, 32(%rsp)
  mov %rdi, 40(%rsp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movaps %xmm\n, 48 + 16 * \n(%rsp)
  .endr
  mov %r8, 176(%rsp)
  mov %r9, 184(%rsp)
  lea 208(%rsp), %rax  // the arguments on the stack
  mov %rax, (%rsp)
  mov \receiver, %rdi
  mov \selector, %rsi
  mov %rsp, %rdx
  call impel_gcc_forward
  xor %edx, %edx
  pxor %xmm0, %xmm0
  pxor %xmm1, %xmm1
  test %rax, %rax
  jz 1f
  movups 64(%rax), %xmm0
  movups 80(%rax), %xmm1
  mov 8(%rax), %rdx
  mov (%rax), %rax
1:
  .ifnc \receiver, %rdi
  mov 40(%rsp), %rax
  .endif
  add $200, %rsp
  .cfi_adjust_cfa_offset -200
  ret
END \name
.endm

ENTRY impel_gcc_forward_entry, %rdi, %rsi
ENTRY impel_gcc_forward_entry_stret, %rsi, %rdx

#else

// A result's address is in x8, so one function serves every type.
  .globl impel_gcc_forward_entry_stret
  .set impel_gcc_forward_entry_stret, impel_gcc_forward_entry

FUNCTION impel_gcc_forward_entry
  stp x29, x30, [sp, #-224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  add x9, sp, #224  // the arguments on the stack
  stp x9, x8, [sp, #16]
  stp x0, x1, [sp, #32]
  stp x2, x3, [sp, #48]
  stp x4, x5, [sp, #64]
  stp x6, x7, [sp, #80]
  stp q0, q1, [sp, #96]
  stp q2, q3, [sp, #128]
  stp q4, q5, [sp, #160]
  stp q6, q7, [sp, #192]
  add x2, sp, #16
  bl impel_gcc_forward
  mov x1, #0
  .irp n, 0, 1, 2, 3
  movi v\n\().2d, #0
  .endr
  cbz x0, 1f
  ldp q0, q1, [x0, #16]
  ldp q2, q3, [x0, #48]
  ldp x0, x1, [x0]
1:
  ldp x29, x30, [sp], #224
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  ret
END impel_gcc_forward_entry

#endif
