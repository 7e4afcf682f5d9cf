// The block of base/thread_data.h. It is found through a TLS descriptor: a function, and an argument for it. For
// static storage the function returns its argument, which is then the same distance in every thread.
#include "abi/assembly.inc"
#include "abi/offsets.h"

  .section .tbss, "awT", %nobits
  .balign 16
  .type impel_thread_data, %object
  .size impel_thread_data, IMPEL_THREAD_DATA_BYTES
impel_thread_data:
  .zero IMPEL_THREAD_DATA_BYTES

  .bss
  .balign 8
  .globl impel_thread_data_offset
  .hidden impel_thread_data_offset
impel_thread_data_offset:
  .zero 8

  .text
  .hidden impel_find_thread_data
FUNCTION impel_find_thread_data
#ifdef __x86_64__
  push %rbx
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbx, -16
  lea impel_thread_data@tlsdesc(%rip), %rax
  mov %rax, %rbx
  call *impel_thread_data@tlscall(%rax)
  cmp 8(%rbx), %rax
  jne 1f
  mov %rax, impel_thread_data_offset(%rip)
1:
  add %fs:0, %rax
  pop %rbx
  .cfi_adjust_cfa_offset -8
  .cfi_restore %rbx
  ret
#else
  stp x19, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x19, -16
  .cfi_offset x30, -8
  adrp x0, :tlsdesc:impel_thread_data
  ldr x1, [x0, #:tlsdesc_lo12:impel_thread_data]
  add x0, x0, #:tlsdesc_lo12:impel_thread_data
  mov x19, x0
  .tlsdesccall impel_thread_data
  blr x1
  ldr x1, [x19, #8]
  cmp x0, x1
  b.ne 1f
  adrp x1, impel_thread_data_offset
  str x0, [x1, :lo12:impel_thread_data_offset]
1:
  mrs x1, tpidr_el0
  add x0, x0, x1
  ldp x19, x30, [sp], #16
  .cfi_def_cfa_offset 0
  .cfi_restore x19
  .cfi_restore x30
  ret
#endif
END impel_find_thread_data
