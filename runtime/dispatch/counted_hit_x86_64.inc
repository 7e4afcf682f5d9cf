// A cache hit in a profiled process, counted with no atomic instruction. Part of send_x86_64.S.
// The count is the last instruction of a restartable sequence, and goes to the lane of the processor that the
// thread is on (shared/sends_layout.h). So it is exact across threads, processes and signal handlers. Anything but
// a known site (profile/sites.h) and a method in its home slot is left uncounted, for dispatch/hook.cc.

#define RSEQ_CPU_FROM_CS -4

// For the class in %r10, and the return address on top of the stack. With the implementation in %r11, runs
// \finish. Otherwise goes on to what follows. Uses %rax, %rcx and %r8 to %r11.
.macro COUNTED_HIT name, selector, finish
  DESCRIPTOR \name
  lea \name\()_descriptor(%rip), %rax
  mov impel_rseq_cs_offset(%rip), %r8
  mov %rax, %fs:(%r8)
\name\()_start:
  cmpq $-1, impel_unusual_receiver_bits(%rip)
  je \name\()_abort
  mov %fs:RSEQ_CPU_FROM_CS(%r8), %r8d
  cmp impel_processor_lanes(%rip), %r8d
  jae \name\()_abort
  shl $IMPEL_LANE_SHIFT, %r8
  add impel_first_processor_lane(%rip), %r8

  mov impel_sites(%rip), %r9
  mov (%rsp), %r11
  lea (%r11,%r10), %eax
  add IMPEL_SELECTOR_HASH(\selector), %eax
  imul $IMPEL_SITE_MULTIPLIER, %eax, %eax
  shr $IMPEL_HASH_SHIFT, %eax
  mov IMPEL_SELECTOR_KEY(\selector), %ecx
1:
  add $IMPEL_SITE_BYTES, %eax
  and (%r9), %eax
  cmpq $0, IMPEL_FIRST_SITE + IMPEL_SITE_CLASS(%r9,%rax)
  je \name\()_abort
  cmp IMPEL_FIRST_SITE + IMPEL_SITE_CLASS(%r9,%rax), %r10
  jne 1b
  cmp IMPEL_FIRST_SITE + IMPEL_SITE_CALLER(%r9,%rax), %r11
  jne 1b
  cmp IMPEL_FIRST_SITE + IMPEL_SITE_KEY(%r9,%rax), %ecx
  jne 1b

  mov IMPEL_FIRST_SITE + IMPEL_SITE_EDGE(%r9,%rax), %ecx
  lea (%r8,%rcx,8), %r8
  // This comes before the probe, which would warm the processor's caches for the lookup that is timed.
  mov (%r8), %ecx
  xor IMPEL_FIRST_SITE + IMPEL_SITE_SAMPLE_AT(%r9,%rax), %ecx
  test $IMPEL_SAMPLE_MASK, %ecx
  jz \name\()_sample

  HASH \selector
  TRY_SLOT \selector
  jne \name\()_abort
  TAKE_IMPLEMENTATION
  incq (%r8)
\name\()_end:
  \finish

\name\()_sample:
  decw IMPEL_FIRST_SITE + IMPEL_SITE_SAMPLE_AT(%r9,%rax)
  movb $1, IMPEL_FIRST_SITE + IMPEL_SITE_IS_SAMPLE(%r9,%rax)
  jmp \name\()_abort
  ABORT \name
.endm

// A send must keep the registers that may hold arguments, which it does in the red zone.
.macro EACH_SPILL saving
  .set .Lplace, -24
  .irp register, %rax, %rcx, %r8, %r9
  .if \saving
  mov \register, .Lplace(%rsp)
  .else
  mov .Lplace(%rsp), \register
  .endif
  .set .Lplace, .Lplace - 8
  .endr
.endm

.macro RESTORE_AND_JUMP
  EACH_SPILL 0
  jmp *%r11
.endm

.macro RETURN_IT
  mov %r11, %rax
  ret
.endm

// Leaves the class of a receiver that is not nil in %r10. Uses %r11.
.macro CLASS_WITH_ANY_TAG receiver, low_half, no_class
  mov \low_half, %r10d
  and $7, %r10d
  lea impel_small_object_classes(%rip), %r11
  lea (%r11,%r10,8), %r11
  cmovz \receiver, %r11
  mov (%r11), %r10
  test %r10, %r10
  jz \no_class
.endm

// These leave the receiver in %rdi and the class in %r10, unless the lookup is not a send.
.macro HOOKED_RECEIVER leave
  test %rdi, %rdi
  jz \leave
  CLASS_WITH_ANY_TAG %rdi, %edi, \leave
.endm

.macro HOOKED_SUPER leave
  test %rdi, %rdi
  jz \leave
  mov IMPEL_SUPER_CLASS(%rdi), %r10
  test %r10, %r10
  jz \leave
  cmpq $0, IMPEL_SUPER_RECEIVER(%rdi)
  je \leave
  mov IMPEL_SUPER_RECEIVER(%rdi), %rdi
.endm
