// Shared by the trampolines' assembly and the code that copies it.
#pragma once

// The room for one trampoline's code.
#define IMPEL_TRAMPOLINE_SIZE 32
// How far a trampoline's block is from its code. A whole number of pages, whatever their size.
#define IMPEL_TRAMPOLINE_DISTANCE 65536
// Of `invoke`, in a block.
#define IMPEL_BLOCK_INVOKE_OFFSET 16
