// Patterns for imp_implementationWithBlock, which runs only copies of them. Each turns the arguments
// (self, _cmd, ...) into (block, self, ...) and jumps to the block, so it has no frame to unwind.
#include "abi/assembly.inc"
#include "blocks/trampoline.h"

.macro PATTERN name
  .globl \name
  .hidden \name
  .type \name, %object
  .size \name, IMPEL_TRAMPOLINE_SIZE
  .balign IMPEL_TRAMPOLINE_SIZE
\name:
.endm

  .section .rodata

#if defined(__x86_64__)

PATTERN impel_trampoline
0:
  LANDING_PAD
  mov %rdi, %rsi
  mov 0b + IMPEL_TRAMPOLINE_DISTANCE(%rip), %rdi
  jmp *IMPEL_BLOCK_INVOKE_OFFSET(%rdi)

// The result's address comes first, and moves the others along.
PATTERN impel_trampoline_stret
0:
  LANDING_PAD
  mov %rsi, %rdx
  mov 0b + IMPEL_TRAMPOLINE_DISTANCE(%rip), %rsi
  jmp *IMPEL_BLOCK_INVOKE_OFFSET(%rsi)

#elif defined(__aarch64__)

// The result's address has a register of its own, so one pattern serves both.
PATTERN impel_trampoline
PATTERN impel_trampoline_stret
0:
  LANDING_PAD
  mov x1, x0
  ldr x0, 0b + IMPEL_TRAMPOLINE_DISTANCE
  ldr x16, [x0, #IMPEL_BLOCK_INVOKE_OFFSET]
  br x16

#endif

  .balign IMPEL_TRAMPOLINE_SIZE
