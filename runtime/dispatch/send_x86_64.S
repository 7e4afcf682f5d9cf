// objc_msgSend and the cache probe for x86-64. cache/table.h describes the table.
// 1. Nothing lies between the store that arms a restartable sequence and its first instruction.
// 2. The table's address is loaded inside the sequence, and so is the cell.
// 3. An abort never restarts the same sequence, so a debugger can step through it.
#include "abi/offsets.h"

#define RSEQ_SIGNATURE 0x53053053

.macro FUNCTION name
  .globl \name
  .type \name, @function
  .p2align 6
\name:
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

// Opens the sequence that runs from here to \name\()_end. Uses %r10 and %r11.
.macro RESTARTABLE name
  .pushsection .data.rel.ro, "aw"
  .balign 32
\name\()_descriptor:
  .long 0, 0
  .quad \name\()_start, \name\()_end - \name\()_start, \name\()_abort
  .popsection
  lea \name\()_descriptor(%rip), %r10
  mov impel_rseq_cs_offset(%rip), %r11
  mov %r10, %fs:(%r11)
\name\()_start:
.endm

// The kernel wants the signature before an abort handler. This form disassembles, as ud1.
.macro ABORT name
  .byte 0x0f, 0xb9, 0x3d
  .long RSEQ_SIGNATURE
\name\()_abort:
.endm

// Reads the bucket at %r11 with no branch, since which slot matches is beyond prediction. Sets ZF and leaves
// the entry in %r10 if the selector is there; if not, leaves the bucket's last slot.
.macro PICK selector
  mov (%r11), %r10
  .irp slot, 8, 16, 24
  cmp IMPEL_SELECTOR_KEY(\selector), %r10d
  cmovne \slot(%r11), %r10
  .endr
  cmp IMPEL_SELECTOR_KEY(\selector), %r10d
.endm

// The whole probe, for the class in %rdi and the selector in %rsi. Leaves the implementation in %rax and the
// cell in %rdx, or zeros: cell 0 holds no implementation. WALK_ON is its cold part.
.macro WALK
  mov IMPEL_SELECTOR_HASH(%rsi), %eax
  imul IMPEL_CLASS_MULTIPLIER(%rdi), %eax
  mov IMPEL_CLASS_MASK(%rdi), %edx
  mov IMPEL_CLASS_SLOTS(%rdi), %rdi
  mov %edx, %ecx  // bytes left, so that a full table ends the probe
1:
  and %edx, %eax
  lea (%rdi,%rax), %r11
  PICK %rsi
  jne 3f
2:
  shr $32, %r10
  mov %r10, %rdx
  shl $IMPEL_CELL_SHIFT, %r10
  mov impel_cells(%rip), %rax
  mov (%rax,%r10), %rax
.endm

.macro WALK_ON
3:
  test %r10, %r10
  jz 2b
  add $1 << IMPEL_BUCKET_SHIFT, %eax
  sub $1 << IMPEL_BUCKET_SHIFT, %ecx
  jae 1b
  xor %r10d, %r10d
  jmp 2b
.endm

  .text

#ifndef IMPEL_CHECKED
// Beyond its arguments and results, changes only %rcx, %r10 and %r11.
  .hidden impel_probe
FUNCTION impel_probe
  cmpq $-1, impel_unusual_receiver_bits(%rip)
  je .Lprobe_in_epoch
  RESTARTABLE .Lprobe
  WALK
  ret
  WALK_ON
.Lprobe_end:
  ABORT .Lprobe
.Lprobe_nothing:
  xor %eax, %eax
  xor %edx, %edx
  ret

.Lprobe_in_epoch:
  mov impel_reader@gottpoff(%rip), %rax
  mov %fs:(%rax), %r10
  test %r10, %r10
  jz .Lprobe_nothing  // the miss path registers this thread
  mov %r10, -16(%rsp)
  mov impel_epoch(%rip), %rax
  xchg %rax, IMPEL_READER_EPOCH(%r10)  // as in ReadSection
  WALK
  mov -16(%rsp), %r10
  movq $0, IMPEL_READER_EPOCH(%r10)
  ret
  WALK_ON
END impel_probe
#endif

.macro PUSH register
  push \register
  .cfi_adjust_cfa_offset 8
.endm

.macro POP register
  pop \register
  .cfi_adjust_cfa_offset -8
.endm

// Finishes a send to the class in %r10 by the whole probe, and then by the miss path.
.macro SEND_SLOWLY selector, miss
#ifndef IMPEL_CHECKED
  .irp register, %rdi, %rsi, %rdx, %rcx, %rax, %r10
  PUSH \register
  .endr
  mov \selector, %rsi
  mov %r10, %rdi
  call impel_probe
  mov %rax, %r11
  .irp register, %r10, %rax, %rcx, %rdx, %rsi, %rdi
  POP \register
  .endr
  test %r11, %r11
  jz 9f
  jmp *%r11
#endif
9:
  lea \miss(%rip), %r11
  jmp call_with_saved_arguments
.endm

// The home bucket of the class in %r10, inside a restartable sequence. Jumps to the method, or to \absent.
.macro TRY_HOME selector, absent
  mov IMPEL_SELECTOR_HASH(\selector), %r11d
  imul IMPEL_CLASS_MULTIPLIER(%r10), %r11d
  and IMPEL_CLASS_MASK(%r10), %r11d
  add IMPEL_CLASS_SLOTS(%r10), %r11
  PICK \selector
  jne \absent
  // The key's top bits are zero, so one shift gives the cell's offset.
  shr $32 - IMPEL_CELL_SHIFT, %r10
  mov impel_cells(%rip), %r11
  jmp *(%r11,%r10)
.endm

// Leaves in %r10 the class of a small object, or null, and sets ZF for null. Uses %r11.
.macro SMALL_CLASS receiver
  mov \receiver, %r10
  and $7, %r10d
  lea impel_small_object_classes(%rip), %r11
  mov (%r11,%r10,8), %r10
  test %r10, %r10
.endm

// A hit for an ordinary object must lie within two cache lines: a third costs a tenth of the send.
.macro SEND name, receiver, selector, miss, nil
FUNCTION \name
  test \receiver, \receiver
  jz \nil
  test \receiver, impel_unusual_receiver_bits(%rip)
  jnz .L\name\()_unusual
  RESTARTABLE .L\name
  mov (\receiver), %r10
  TRY_HOME \selector, .L\name\()_abort
.L\name\()_end:
  ABORT .L\name
  mov (\receiver), %r10
.L\name\()_slowly:
  SEND_SLOWLY \selector, \miss

.L\name\()_unusual:
  mov \receiver, %r10
  test $7, %r10b
  jz .L\name\()_abort
  cmpq $-1, impel_unusual_receiver_bits(%rip)
  je .L\name\()_small_abort
  RESTARTABLE .L\name\()_small
  SMALL_CLASS \receiver
  jz 9b
  TRY_HOME \selector, .L\name\()_small_abort
.L\name\()_small_end:
  ABORT .L\name\()_small
  SMALL_CLASS \receiver
  jnz .L\name\()_slowly
  jmp 9b
END \name
.endm

SEND objc_msgSend, %rdi, %rsi, impel_miss, impel_return_zero
SEND objc_msgSend_fpret, %rdi, %rsi, impel_miss, return_long_double_zero
SEND objc_msgSend_stret, %rsi, %rdx, impel_miss_stret, return_result_address

.macro SEND_SUPER name, receiver, selector, miss, nil
FUNCTION \name
  mov IMPEL_SUPER_CLASS(\receiver), %r10
  mov IMPEL_SUPER_RECEIVER(\receiver), \receiver
  test \receiver, \receiver
  jz \nil
  SEND_SLOWLY \selector, \miss
END \name
.endm

SEND_SUPER objc_msgSendSuper, %rdi, %rsi, impel_miss, impel_return_zero
SEND_SUPER objc_msgSendSuper_stret, %rsi, %rdx, impel_miss_stret, return_result_address

  .hidden impel_return_zero
FUNCTION impel_return_zero
  xor %eax, %eax
  xor %edx, %edx
  pxor %xmm0, %xmm0
  pxor %xmm1, %xmm1
  ret
return_long_double_zero:
  fldz
  ret
// The structure's size is unknown here; compiled code tests for nil and zeroes it itself.
return_result_address:
  mov %rdi, %rax
  ret
END impel_return_zero

.macro EACH_VECTOR move, kind, saving
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  .if \saving
  \move %\kind\n, 64 + 64 * \n(%rsp)
  .else
  \move 64 + 64 * \n(%rsp), %\kind\n
  .endif
  .endr
.endm

#define YMM_IN_USE 0x04
#define ZMM_IN_USE 0x40

  .hidden impel_forward
FUNCTION impel_forward
  lea impel_forward_message(%rip), %r11
// Calls %r11(saved integer arguments, %r10), then jumps to its result with the arguments restored.
// Vectors are saved as wide as they are in use and no wider: wide moves would slow SSE code that follows.
call_with_saved_arguments:
  PUSH %rbp
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  sub $64 + 8 * 64, %rsp
  and $-64, %rsp
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  mov %rax, 48(%rsp)

  xor %eax, %eax
  cmpl $IMPEL_VECTORS_AVX, impel_vector_width(%rip)
  jb 1f
  mov $YMM_IN_USE, %eax
  je 1f
  mov $1, %ecx
  xgetbv
1:
  mov %eax, 56(%rsp)
  test $ZMM_IN_USE | YMM_IN_USE, %al
  jnz .Lsave_wide
  EACH_VECTOR movaps, xmm, 1
.Lsaved:
  mov %rsp, %rdi
  mov %r10, %rsi
  call *%r11
  mov %rax, %r11

  testb $ZMM_IN_USE | YMM_IN_USE, 56(%rsp)
  jnz .Lrestore_wide
  cmpl $IMPEL_VECTORS_SSE, impel_vector_width(%rip)
  je 1f
  vzeroupper  // the upper parts were zero, and may be an argument's
1:
  EACH_VECTOR movaps, xmm, 0
.Lrestored:
  mov 0(%rsp), %rdi
  mov 8(%rsp), %rsi
  mov 16(%rsp), %rdx
  mov 24(%rsp), %rcx
  mov 32(%rsp), %r8
  mov 40(%rsp), %r9
  mov 48(%rsp), %rax
  .cfi_remember_state
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  jmp *%r11
  .cfi_restore_state

.Lsave_wide:
  test $ZMM_IN_USE, %al
  jnz 1f
  EACH_VECTOR vmovaps, ymm, 1
  jmp 2f
1:
  EACH_VECTOR vmovaps, zmm, 1
2:
  vzeroupper
  jmp .Lsaved

.Lrestore_wide:
  testb $ZMM_IN_USE, 56(%rsp)
  jnz 1f
  EACH_VECTOR vmovaps, ymm, 0
  jmp .Lrestored
1:
  EACH_VECTOR vmovaps, zmm, 0
  jmp .Lrestored
END impel_forward

  .section .note.GNU-stack, "", @progbits
