// objc_msgSend and the cache probe for x86-64. cache/table.h describes the table.
// 1. Nothing lies between the store that arms a restartable sequence and its first instruction.
// 2. The table's address is loaded inside the sequence, and so is the implementation.
// 3. An abort never restarts the same sequence, so a debugger can step through it.
// 4. The sequence itself checks that rseq is still the scheme, before it loads the table's address. See rcu/rseq.h.
#include "abi/assembly.inc"
#include "abi/offsets.h"

#define RSEQ_SIGNATURE 0x53053053
// A send stores its descriptor before it looks at the scheme, and even before the runtime has started. Without rseq
// it goes here: to `unused_vgetcpu_cache` in glibc's header of a thread, whose layout is fixed by the ABI.
#define UNUSED_THREAD_WORD 0x38

// Describes to the kernel the sequence from \name\()_start to \name\()_end.
.macro DESCRIPTOR name
  .pushsection .data
  .balign 32
\name\()_descriptor:
  .long 0, 0
  .quad \name\()_start, \name\()_end - \name\()_start, \name\()_abort
  .popsection
.endm

// The kernel wants the signature before an abort handler. This form disassembles, as ud1.
.macro ABORT name
  .byte 0x0f, 0xb9, 0x3d
  .long RSEQ_SIGNATURE
\name\()_abort:
.endm

// Leaves in %r11d the selector's hash for the class in %r10, ready to be masked.
.macro HASH selector
  mov IMPEL_SELECTOR_HASH(\selector), %r11d
  imul IMPEL_CLASS_MULTIPLIER(%r10), %r11d
  shr $IMPEL_HASH_SHIFT, %r11d
.endm

// From that to the slot's method in %r11. Sets ZF if it is the selector's. Uses %r10.
.macro TRY_SLOT selector
  and IMPEL_CLASS_MASK(%r10), %r11d
  add IMPEL_CLASS_SLOTS(%r10), %r11
  WIDEN_PROBE \selector
  mov (%r11), %r11
  mov IMPEL_SELECTOR_HASH(\selector), %r10
  cmp IMPEL_METHOD_HASH(%r11), %r10
.endm

// A send may use only %r10 and %r11, so the whole probe keeps its other values in the red zone.
#define CLASS -8(%rsp)
#define OFFSET -12(%rsp)
#define BYTES_LEFT -16(%rsp)  // so that a full table ends the probe; negative in a watched one

.macro WALK selector, absent
  mov CLASS, %r10
  mov IMPEL_CLASS_MASK(%r10), %r11d
  mov %r11d, BYTES_LEFT
  HASH \selector
1:
  mov %r11d, OFFSET
  TRY_SLOT \selector
  je 2f
  cmpq $0, IMPEL_METHOD_HASH(%r11)
  je \absent
  mov CLASS, %r10
  mov OFFSET, %r11d
  add $8, %r11d
  subl $8, BYTES_LEFT
  jge 1b
  jmp \absent
2:
.endm

.macro THIS_READER
  mov impel_thread_data_offset(%rip), %r10
  mov %fs:IMPEL_THREAD_READER(%r10), %r10
.endm

// The whole probe for the class in %r10, under either scheme. With the method in %r11, runs \take inside the read
// section and then \finish. If there is none, goes on to what follows, with the class still in %r10.
.macro PROBE name, selector, take, finish
#ifndef IMPEL_CHECKED
  DESCRIPTOR \name
  mov %r10, CLASS
  cmpq $-1, impel_unusual_receiver_bits(%rip)
  je \name\()_epoch
  lea \name\()_descriptor(%rip), %r11
  mov impel_rseq_cs_offset(%rip), %r10
  mov %r11, %fs:(%r10)
\name\()_start:
  cmpq $-1, impel_unusual_receiver_bits(%rip)
  je \name\()_abort
  WALK \selector, \name\()_abort
  \take
\name\()_end:
  \finish

\name\()_epoch:
  // The miss path probes in C++ for a thread whose data is out of reach, that has no record yet, or that is in a
  // section already, as a signal handler may be.
  cmpq $0, impel_thread_data_offset(%rip)
  je \name\()_abort
  THIS_READER
  test %r10, %r10
  jz \name\()_abort
  cmpq $0, IMPEL_READER_EPOCH(%r10)
  jne \name\()_abort
  mov impel_epoch(%rip), %r11
  xchg %r11, IMPEL_READER_EPOCH(%r10)  // as in ReadSection
  WALK \selector, \name\()_epoch_absent
  \take
  THIS_READER
  movq $0, IMPEL_READER_EPOCH(%r10)
  \finish
\name\()_epoch_absent:
  THIS_READER
  movq $0, IMPEL_READER_EPOCH(%r10)
  jmp \name\()_abort

  ABORT \name
  mov CLASS, %r10
#endif
.endm

.macro TAKE_IMPLEMENTATION
  mov IMPEL_METHOD_IMP(%r11), %r11
.endm

.macro JUMP_TO_IT
  jmp *%r11
.endm

#include "dispatch/counted_hit_x86_64.inc"

// See rcu/rseq.h. The fast paths' descriptors come next, so that one register reaches all of these.
  .data
  .balign 64
  .globl impel_rseq_cs_offset, impel_unusual_receiver_bits
  .hidden impel_rseq_cs_offset, impel_unusual_receiver_bits
impel_rseq_cs_offset:
  .quad UNUSED_THREAD_WORD
impel_unusual_receiver_bits:
  .quad -1
  DESCRIPTOR .Lobjc_msgSend
  DESCRIPTOR .Lobjc_msgSend_fpret
  DESCRIPTOR .Lobjc_msgSend_stret

  .section impel_dispatch, "ax", %progbits  // see IMPEL_DISPATCH_CODE

#ifndef IMPEL_CHECKED
// See cache/cache.h. It finds an absence too.
  .hidden impel_probe
  DESCRIPTOR .Lprobe
FUNCTION impel_probe
  lea .Lprobe_descriptor(%rip), %rax
  mov impel_rseq_cs_offset(%rip), %rcx
  mov %rax, %fs:(%rcx)
.Lprobe_start:
  cmpq $-1, impel_unusual_receiver_bits(%rip)
  je .Lprobe_abort
  mov %rdi, %r10
  HASH %rsi
  mov IMPEL_CLASS_MASK(%rdi), %r9d
  mov IMPEL_CLASS_SLOTS(%rdi), %rcx
  mov IMPEL_SELECTOR_HASH(%rsi), %r8
  mov %edx, %r10d
  and %r9d, %r10d  // as BYTES_LEFT
  WIDEN_PROBE %rsi
1:
  and %r9d, %r11d
  mov (%rcx,%r11), %rdx
  mov IMPEL_METHOD_HASH(%rdx), %rax
  btr $IMPEL_ABSENCE_BIT, %rax
  cmp %rax, %r8
  jne 2f
  mov IMPEL_METHOD_IMP(%rdx), %rax
  ret
2:
  test %rax, %rax
  jz .Lprobe_abort
  add $8, %r11d
  sub $8, %r10d
  jge 1b
  jmp .Lprobe_abort
.Lprobe_end:
  ABORT .Lprobe
  xor %eax, %eax
  xor %edx, %edx
  ret
END impel_probe
#endif

// The fast path tries only the home slot. Its descriptor lies \distance bytes after impel_rseq_cs_offset.
// One test sets aside nil, small objects, and every receiver under epochs or the hook.
.macro SEND name, distance, receiver, low_half, selector, miss, hooked, nil
FUNCTION \name
  lea .L\name\()_descriptor(%rip), %r11
  mov -\distance(%r11), %r10
  mov %r11, %fs:(%r10)
.L\name\()_start:
  lea -8(\receiver), %r10  // negative for nil, and with the receiver's tag
  test %r10, 8 - \distance(%r11)
  jnz .L\name\()_unusual
  mov (\receiver), %r10
  HASH \selector
  TRY_SLOT \selector
  jne .L\name\()_not_at_home
  jmp *IMPEL_METHOD_IMP(%r11)

.L\name\()_unusual:
  mov \low_half, %r10d
  and $7, %r10d
  jz .L\name\()_abort
  testb $1 << IMPEL_NO_FAST_PATH_BIT, 8 - \distance(%r11)
  jnz .L\name\()_abort
  lea impel_small_object_classes(%rip), %r11
  mov (%r11,%r10,8), %r10
  test %r10, %r10
  jz .L\name\()_abort
  HASH \selector
  TRY_SLOT \selector
  jne .L\name\()_abort
  jmp *IMPEL_METHOD_IMP(%r11)
.L\name\()_end:

  ABORT .L\name
  test \receiver, \receiver
  jz \nil
  CLASS_WITH_ANY_TAG \receiver, \low_half, .L\name\()_miss
.L\name\()_has_class:
  cmpb $0, impel_is_hooked(%rip)
  je .L\name\()_to_class
  mov %r10, CLASS
  EACH_SPILL 1
  COUNTED_HIT .L\name\()_counted, \selector, RESTORE_AND_JUMP
  EACH_SPILL 0
  mov CLASS, %r10
  lea \hooked(%rip), %r11
  jmp call_with_saved_arguments

.L\name\()_not_at_home:
  mov (\receiver), %r10
.L\name\()_to_class:
  PROBE .L\name\()_whole, \selector, TAKE_IMPLEMENTATION, JUMP_TO_IT
.L\name\()_miss:
  lea \miss(%rip), %r11
  jmp call_with_saved_arguments
END \name
.endm

SEND objc_msgSend, 32, %rdi, %edi, %rsi, impel_miss, impel_hooked_send, impel_return_zero
SEND objc_msgSend_fpret, 64, %rdi, %edi, %rsi, impel_miss, impel_hooked_send, return_long_double_zero
SEND objc_msgSend_stret, 96, %rsi, %esi, %rdx, impel_miss_stret, impel_hooked_send_stret, return_result_address

.macro SEND_SUPER name, receiver, send, nil
FUNCTION \name
  mov IMPEL_SUPER_CLASS(\receiver), %r10
  mov IMPEL_SUPER_RECEIVER(\receiver), \receiver
  test \receiver, \receiver
  jnz .L\send\()_has_class
  jmp \nil
END \name
.endm

SEND_SUPER objc_msgSendSuper, %rdi, objc_msgSend, impel_return_zero
SEND_SUPER objc_msgSendSuper_stret, %rsi, objc_msgSend_stret, return_result_address

// The lookups that return to their caller, and so may use any scratch register. \find_class leaves the class in
// %rcx, or leaves for \name\()_abort, and it must leave under epochs. \take turns the method in %rax into the result.
// \if_absence, if given, runs when the cache has the method's absence. \otherwise, in C++, gets the same arguments
// and does everything else. \find_small_class, if given, is a second way to find the class. A lookup that
// is a send has \find_hooked_class, from counted_hit_x86_64.inc.
.macro LOOKUP name, find_class, take, otherwise, if_absence, find_small_class, find_hooked_class
  DESCRIPTOR .L\name
FUNCTION \name
  lea .L\name\()_descriptor(%rip), %rax
  mov impel_rseq_cs_offset(%rip), %rdx
  mov %rax, %fs:(%rdx)
.L\name\()_start:
  \find_class .L\name\()_unusual
.L\name\()_has_class:
  test %rsi, %rsi
  jz .L\name\()_abort
  mov IMPEL_SELECTOR_HASH(%rsi), %r8
  mov IMPEL_CLASS_MULTIPLIER(%rcx), %edx
  imul %r8d, %edx
  shr $IMPEL_HASH_SHIFT, %edx
  mov IMPEL_CLASS_MASK(%rcx), %r9d
  mov IMPEL_CLASS_SLOTS(%rcx), %rcx
  and %r9d, %edx
  WIDEN_PROBE %rsi
  mov (%rcx,%rdx), %rax
  cmp IMPEL_METHOD_HASH(%rax), %r8
  jne 1f
  \take
  ret
1:
  mov %r9d, %r10d  // as BYTES_LEFT
2:
  .ifnb \if_absence
  mov %r8, %r11
  bts $IMPEL_ABSENCE_BIT, %r11
  cmp IMPEL_METHOD_HASH(%rax), %r11
  jne 3f
  \if_absence
3:
  .endif
  cmpq $0, IMPEL_METHOD_HASH(%rax)
  je .L\name\()_abort
  sub $8, %r10d
  jl .L\name\()_abort
  add $8, %edx
  and %r9d, %edx
  mov (%rcx,%rdx), %rax
  cmp IMPEL_METHOD_HASH(%rax), %r8
  jne 2b
  \take
  ret
.L\name\()_unusual:
  .ifnb \find_small_class
  \find_small_class .L\name\()_abort
  jmp .L\name\()_has_class
  .else
  jmp .L\name\()_abort
  .endif
.L\name\()_end:
  ABORT .L\name
  .ifnb \find_hooked_class
  cmpb $0, impel_is_hooked(%rip)
  je \otherwise
  test %rsi, %rsi
  jz \otherwise
  \find_hooked_class \otherwise
  mov %r10, %rdx
  COUNTED_HIT .L\name\()_counted, %rsi, RETURN_IT
  jmp impel_hooked_lookup
  .else
  jmp \otherwise
  .endif
END \name
.endm

// Leaves if the first argument is null or has a tag, and always under epochs or the hook.
.macro LEAVE_IF_UNUSUAL leave
  lea -8(%rdi), %rax  // negative for null
  test %rax, impel_unusual_receiver_bits(%rip)
  jnz \leave
.endm

.macro LOAD_CLASS from, leave
  mov \from, %rcx
  test %rcx, %rcx
  jz \leave
.endm

.macro CLASS_OF_RECEIVER leave
  LEAVE_IF_UNUSUAL \leave
  LOAD_CLASS (%rdi), \leave
.endm

.macro CLASS_OF_SMALL_OBJECT leave
  mov %edi, %eax
  and $7, %eax
  jz \leave
  testb $1 << IMPEL_NO_FAST_PATH_BIT, impel_unusual_receiver_bits(%rip)
  jnz \leave
  lea impel_small_object_classes(%rip), %rcx
  LOAD_CLASS "(%rcx,%rax,8)", \leave
.endm

.macro CLASS_ARGUMENT leave
  LEAVE_IF_UNUSUAL \leave
  cmpq $0, IMPEL_CLASS_SLOTS(%rdi)  // its image has not loaded
  je \leave
  mov %rdi, %rcx
.endm

.macro CLASS_OF_SUPER leave
  LEAVE_IF_UNUSUAL \leave
  cmpq $0, IMPEL_SUPER_RECEIVER(%rdi)
  je \leave
  LOAD_CLASS IMPEL_SUPER_CLASS(%rdi), \leave
.endm

.macro GIVE_IMPLEMENTATION
  mov IMPEL_METHOD_IMP(%rax), %rax
.endm

.macro GIVE_YES
  mov $1, %eax
.endm

.macro RETURN_NO_OR_RESOLVE
  testl $IMPEL_NO_RESOLVER, IMPEL_CLASS_INFO(%rdi)
  jz impel_responds_by_resolver
  xor %eax, %eax
  ret
.endm

LOOKUP objc_msg_lookup, CLASS_OF_RECEIVER, GIVE_IMPLEMENTATION, impel_msg_lookup, , CLASS_OF_SMALL_OBJECT, HOOKED_RECEIVER
LOOKUP objc_msg_lookup_super, CLASS_OF_SUPER, GIVE_IMPLEMENTATION, impel_msg_lookup_super, find_hooked_class=HOOKED_SUPER
LOOKUP class_getMethodImplementation, CLASS_ARGUMENT, GIVE_IMPLEMENTATION, impel_method_implementation
LOOKUP class_respondsToSelector, CLASS_ARGUMENT, GIVE_YES, impel_responds_to_selector, if_absence=RETURN_NO_OR_RESOLVE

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
// Calls %r11(saved integer arguments, %r10, return address), then jumps to its result with the arguments restored.
// Vectors are saved as wide as they are in use and no wider: wide moves would slow SSE code that follows.
call_with_saved_arguments:
  push %rbp
  .cfi_adjust_cfa_offset 8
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
  je 2f
  mov $1, %ecx
  xgetbv
  jmp 1f
2:
  // Looking at the upper halves is quicker than asking.
  vorps %ymm0, %ymm1, %ymm8
  .irp n, 2, 3, 4, 5, 6, 7
  vorps %ymm\n, %ymm8, %ymm8
  .endr
  vextractf128 $1, %ymm8, %xmm8
  vptest %xmm8, %xmm8
  mov $YMM_IN_USE, %eax
  jnz 1f
  xor %eax, %eax
  vzeroupper
1:
  mov %eax, 56(%rsp)
  test $ZMM_IN_USE | YMM_IN_USE, %al
  jnz .Lsave_wide
  EACH_VECTOR movaps, xmm, 1
.Lsaved:
  mov %rsp, %rdi
  mov %r10, %rsi
  mov 8(%rbp), %rdx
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
