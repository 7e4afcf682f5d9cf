// What the assembly assumes of the runtime's structures. Each has a static_assert beside the structure.
#pragma once

#define IMPEL_CLASS_SLOTS 64
#define IMPEL_CLASS_MASK 72
#define IMPEL_CLASS_MULTIPLIER 76
#define IMPEL_SELECTOR_KEY 0
#define IMPEL_SELECTOR_HASH 4
#define IMPEL_SUPER_RECEIVER 0
#define IMPEL_SUPER_CLASS 8
#define IMPEL_READER_EPOCH 0

// log2 of the size of a bucket, and of a cell.
#define IMPEL_BUCKET_SHIFT 5
#define IMPEL_CELL_SHIFT 4

// How much of the vector registers a miss must save on x86-64.
#define IMPEL_VECTORS_SSE 0
#define IMPEL_VECTORS_AVX 1
#define IMPEL_VECTORS_ASK 2  // XGETBV tells which parts are in use
