// Every assembly file includes this once. It defines the macros that begin and end a function, and marks the
// object file as needing no executable stack and as fit for CET (x86-64) or BTI (AArch64). The linker gives
// the library such a mark only if every object file has it.
// In return, each place that is reached by an indirect call or jump must begin with LANDING_PAD, and each
// `ret` must return to the address that its call pushed.

#ifdef __x86_64__
#define IMPEL_FEATURE_PROPERTY 0xc0000002  // GNU_PROPERTY_X86_FEATURE_1_AND
#define IMPEL_FEATURES 3                   // IBT and SHSTK
#else
#define IMPEL_FEATURE_PROPERTY 0xc0000000  // GNU_PROPERTY_AARCH64_FEATURE_1_AND
#define IMPEL_FEATURES 1                   // BTI
#endif

  .pushsection .note.gnu.property, "a", %note
  .balign 8
  .long 4, 16, 5  // the sizes of the name and of the property, and NT_GNU_PROPERTY_TYPE_0
  .asciz "GNU"
  .long IMPEL_FEATURE_PROPERTY, 4, IMPEL_FEATURES, 0
  .popsection

  .pushsection .note.GNU-stack, "", %progbits
  .popsection

.macro LANDING_PAD
#ifdef __x86_64__
  endbr64
#else
  hint #34  // bti c, in the spelling that every assembler knows
#endif
.endm

.macro FUNCTION name
  .globl \name
  .type \name, %function
  .p2align 6
\name:
  .cfi_startproc
  LANDING_PAD
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

// In the tests' builds, the probes for one selector in 16 spin here for some microseconds while they hold a table's
// address (see base/faults.h). They cannot sleep, because the kernel would abort them.
.macro WIDEN_PROBE selector
#if defined(IMPEL_TEST_BUILD) && defined(__x86_64__)
  test $0xf0, \selector
  jnz 9f
  .rept 256
  pause
  .endr
9:
#elif defined(IMPEL_TEST_BUILD)
  tst \selector, #0xf0
  b.ne 9f
  .rept 256
  isb
  .endr
9:
#endif
.endm
