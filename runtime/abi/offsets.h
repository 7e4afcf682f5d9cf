// What the assembly assumes of the runtime's structures. Each has a static_assert beside the structure.
#pragma once

#define IMPEL_CLASS_CACHE 64
#define IMPEL_SELECTOR_KEY 0
#define IMPEL_SELECTOR_HASH 4
#define IMPEL_SUPER_RECEIVER 0
#define IMPEL_SUPER_CLASS 8
#define IMPEL_READER_EPOCH 0

// A class's cache word: bucket mask in bits 48 to 63, table address in 5 to 47, hash rotation in 0 to 4.
#define IMPEL_TABLE_MASK_SHIFT 48
#define IMPEL_TABLE_ADDRESS_BITS 0x0000ffffffffffe0
#define IMPEL_BUCKET_SHIFT 5
#define IMPEL_CELL_SHIFT 4

// How much of the vector registers a miss must save on x86-64.
#define IMPEL_VECTORS_SSE 0
#define IMPEL_VECTORS_AVX 1
#define IMPEL_VECTORS_ASK 2  // XGETBV tells which parts are in use
