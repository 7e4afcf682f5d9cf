// objc_msgSend and the cache probe for AArch64. cache/table.h describes the table.
// 1. Nothing lies between the store that arms a restartable sequence and its first instruction.
// 2. The table's address is loaded inside the sequence, and so is the implementation.
// 3. An abort goes to the miss path, so a debugger can step through it.
// 4. From the slots on, each load's address depends on the load before it, and the last is an acquire. That
//    orders them all, with no barrier.
// 5. The sequence itself checks that rseq is still the scheme, before it loads the table's address. See rcu/rseq.h.
#include "abi/assembly.inc"
#include "abi/offsets.h"

#define RSEQ_SIGNATURE 0xd428bc00

.macro LOAD register, symbol
  adrp \register, \symbol
  ldr \register, [\register, :lo12:\symbol]
.endm

.macro ADDRESS register, symbol
  adrp \register, \symbol
  add \register, \register, :lo12:\symbol
.endm

// For the class in x16 and the selector in x1, leaves the implementation in x17 and the method in x12.
// With \or_absence, the method's absence is found too. Uses x9 to x15. WALK_ON is its cold part.
.macro WALK or_absence
  add x9, x16, #IMPEL_CLASS_MASK
  ldar x9, [x9]  // and the multiplier, before the slots
  ldr x14, [x16, #IMPEL_CLASS_SLOTS]
  WIDEN_PROBE x1
  ldr x10, [x1, #IMPEL_SELECTOR_HASH]
  lsr x11, x9, #32
  mul w11, w10, w11
  and w11, w9, w11, lsr #IMPEL_HASH_SHIFT
  mov w15, w9  // bytes left, so that a full table ends the probe; negative in a watched one
  .if \or_absence
  and w15, w15, w2  // impel_probe's third argument
  .endif
1:
  ldr x12, [x14, x11]
  ldr x13, [x12, #IMPEL_METHOD_HASH]
  eor x17, x13, x10
  .if \or_absence
  and x17, x17, #~(1 << IMPEL_ABSENCE_BIT)
  .endif
  cbnz x17, 3f
  add x17, x12, x17  // adds zero, so that the implementation is loaded after the key
  ldar x17, [x17, #IMPEL_METHOD_IMP]
.endm

.macro WALK_ON absent
3:
  cbz x13, \absent
  add w11, w11, #8
  and w11, w11, w9
  subs w15, w15, #8
  b.ge 1b
  b \absent
.endm

.macro THIS_READER register, scratch
  mrs \register, tpidr_el0
  LOAD \scratch, impel_thread_data_offset
  add \register, \register, \scratch
  ldr \register, [\register, #IMPEL_THREAD_READER]
.endm

// The probe under both schemes: \name\()_rseq, and \name\()_either, which chooses. Runs \finish on a hit.
.macro PROBE name, finish, absent, or_absence=0
  .pushsection .data.rel.ro, "aw"
  .balign 32
\name\()_descriptor:
  .long 0, 0
  .quad \name\()_start, \name\()_end - \name\()_start, \name\()_abort
  .popsection
\name\()_rseq:
  ADDRESS x9, \name\()_descriptor
  adrp x12, impel_rseq_cs_offset
  ldr x10, [x12, :lo12:impel_rseq_cs_offset]
  mrs x11, tpidr_el0
  str x9, [x11, x10]
\name\()_start:
  ldr x9, [x12, :lo12:impel_unusual_receiver_bits]  // in the same cache line
  tbnz x9, #63, \name\()_abort
  WALK \or_absence
  \finish
  WALK_ON \absent
\name\()_end:
  .inst RSEQ_SIGNATURE
\name\()_abort:
  b \absent

\name\()_either:
#ifdef IMPEL_CHECKED
  b \absent
#endif
  LOAD x9, impel_unusual_receiver_bits
  tbz x9, #63, \name\()_rseq
  // The miss path probes in C++ for a thread whose data is out of reach, that has no record yet, or that is in a
  // section already, as a signal handler may be.
  LOAD x10, impel_thread_data_offset
  cbz x10, \absent
  THIS_READER x9, x10
  cbz x9, \absent
  ldr x10, [x9, #IMPEL_READER_EPOCH]
  cbnz x10, \absent
  ADDRESS x10, impel_epoch
  ldar x10, [x10]
  str x10, [x9, #IMPEL_READER_EPOCH]
  dmb ish  // as the exchange in ReadSection
  WALK \or_absence
  THIS_READER x9, x10
  stlr xzr, [x9, #IMPEL_READER_EPOCH]
  \finish
  WALK_ON 4f
4:
  THIS_READER x9, x10
  stlr xzr, [x9, #IMPEL_READER_EPOCH]
  b \absent
.endm

.macro CLASS_OF_RECEIVER leave
  ands x10, x0, #7
  ADDRESS x11, impel_small_object_classes
  add x11, x11, x10, lsl #3
  csel x11, x0, x11, eq
  ldr x16, [x11]
.endm

.macro UNLESS_HOOKED label
  adrp x10, impel_is_hooked
  ldrb w10, [x10, :lo12:impel_is_hooked]
  cbz w10, \label
.endm

.macro JUMP_TO_METHOD
  br x17
.endm

.macro RETURN_CACHED
  mov x0, x17
  mov x1, x12
  ret
.endm

// See rcu/rseq.h.
  .data
  .balign 64
  .globl impel_rseq_cs_offset, impel_unusual_receiver_bits
  .hidden impel_rseq_cs_offset, impel_unusual_receiver_bits
impel_rseq_cs_offset:
  .quad 0
impel_unusual_receiver_bits:
  .quad -1

  .section impel_dispatch, "ax", %progbits  // see IMPEL_DISPATCH_CODE

#ifndef IMPEL_CHECKED
  .hidden impel_probe
FUNCTION impel_probe
  mov x16, x0
  LOAD x9, impel_unusual_receiver_bits
  tbnz x9, #63, .Lprobe_either
  PROBE .Lprobe, RETURN_CACHED, .Lprobe_nothing, 1
.Lprobe_nothing:
  mov x0, #0
  mov x1, #0
  ret
END impel_probe
#endif

.macro ALIAS name, of
  .globl \name
  .type \name, %function
  .set \name, \of
.endm

// A returned structure's address is in x8, and long double in q0, so one function serves every type.
ALIAS objc_msgSend_stret, objc_msgSend
ALIAS objc_msgSend_fpret, objc_msgSend
ALIAS objc_msgSendSuper_stret, objc_msgSendSuper

FUNCTION objc_msgSend
  cbz x0, .Lreturn_zero
  LOAD x9, impel_unusual_receiver_bits
  tst x0, x9
  b.ne .Lsend_unusual
  ldr x16, [x0]
  PROBE .Lsend, JUMP_TO_METHOD, .Lsend_miss
.Lsend_unusual:
  CLASS_OF_RECEIVER
  cbz x16, .Lsend_miss
.Lsend_has_class:
  UNLESS_HOOKED .Lsend_either
  ADDRESS x17, impel_hooked_send
  b .Lcall_with_saved_arguments
.Lsend_miss:
  ADDRESS x17, impel_miss
  b .Lcall_with_saved_arguments
END objc_msgSend

FUNCTION objc_msgSendSuper
  ldr x16, [x0, #IMPEL_SUPER_CLASS]
  ldr x0, [x0, #IMPEL_SUPER_RECEIVER]
  cbnz x0, .Lsend_has_class
  b .Lreturn_zero
END objc_msgSendSuper

// The lookups that return to their caller. \find_class leaves the class in x16, or leaves. \otherwise, in C++, gets
// the same arguments and does everything but a hit. A lookup that is a send has \find_receiver, for the hook.
.macro LOOKUP name, find_class, finish, otherwise, find_receiver
FUNCTION \name
  cbz x0, .L\name\()_otherwise
  cbz x1, .L\name\()_otherwise
  \find_class .L\name\()_otherwise
  cbz x16, .L\name\()_otherwise
  LOAD x9, impel_unusual_receiver_bits
  tbnz x9, #IMPEL_NO_FAST_PATH_BIT, .L\name\()_unusual
  PROBE .L\name, \finish, .L\name\()_otherwise
.L\name\()_otherwise:
  b \otherwise
.L\name\()_unusual:
  .ifnb \find_receiver
  UNLESS_HOOKED .L\name\()_either
  \find_receiver
  mov x2, x16
  b impel_hooked_lookup
  .else
  b .L\name\()_either
  .endif
END \name
.endm

.macro RECEIVER_OF_SUPER
  ldr x0, [x0, #IMPEL_SUPER_RECEIVER]
.endm

.macro CLASS_ARGUMENT leave
  ldr x9, [x0, #IMPEL_CLASS_SLOTS]
  cbz x9, \leave  // its image has not loaded
  mov x16, x0
.endm

.macro CLASS_OF_SUPER leave
  ldr x9, [x0, #IMPEL_SUPER_RECEIVER]
  cbz x9, \leave
  ldr x16, [x0, #IMPEL_SUPER_CLASS]
.endm

.macro RETURN_IMPLEMENTATION
  mov x0, x17
  ret
.endm

.macro RETURN_YES
  mov w0, #1
  ret
.endm

LOOKUP objc_msg_lookup, CLASS_OF_RECEIVER, RETURN_IMPLEMENTATION, impel_msg_lookup, nop
LOOKUP objc_msg_lookup_super, CLASS_OF_SUPER, RETURN_IMPLEMENTATION, impel_msg_lookup_super, RECEIVER_OF_SUPER
LOOKUP class_getMethodImplementation, CLASS_ARGUMENT, RETURN_IMPLEMENTATION, impel_method_implementation
LOOKUP class_respondsToSelector, CLASS_ARGUMENT, RETURN_YES, impel_responds_to_selector

  .hidden impel_return_zero
FUNCTION impel_return_zero
.Lreturn_zero:
  mov x0, #0
  mov x1, #0
  .irp n, 0, 1, 2, 3
  movi v\n\().2d, #0
  .endr
  ret
END impel_return_zero

.macro EACH_ARGUMENT pair, single
  \pair x0, x1, [sp, #16]
  \pair x2, x3, [sp, #32]
  \pair x4, x5, [sp, #48]
  \pair x6, x7, [sp, #64]
  \single x8, [sp, #80]
  \pair q0, q1, [sp, #96]
  \pair q2, q3, [sp, #128]
  \pair q4, q5, [sp, #160]
  \pair q6, q7, [sp, #192]
.endm

  .hidden impel_forward
FUNCTION impel_forward
  ADDRESS x17, impel_forward_message
// Calls x17(saved integer arguments, x16, return address), then jumps to its result with the arguments restored.
.Lcall_with_saved_arguments:
  stp x29, x30, [sp, #-224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  EACH_ARGUMENT stp, str
  add x0, sp, #16
  mov x1, x16
  mov x2, x30
  blr x17
  mov x17, x0
  EACH_ARGUMENT ldp, ldr
  ldp x29, x30, [sp], #224
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x17
END impel_forward
