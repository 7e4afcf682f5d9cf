// What the assembly assumes of the runtime's structures. Each has a static_assert beside the structure.
#pragma once

#define IMPEL_CLASS_INFO 32
#define IMPEL_NO_RESOLVER (1 << 18)  // a flag in it
#define IMPEL_CLASS_SLOTS 64
#define IMPEL_CLASS_MASK 72
#define IMPEL_CLASS_MULTIPLIER 76
#define IMPEL_SELECTOR_HASH 0  // followed by the key; the two are compared as one word
#define IMPEL_SELECTOR_KEY 4
#define IMPEL_METHOD_IMP 0
#define IMPEL_METHOD_HASH 16  // likewise
#define IMPEL_ABSENCE_BIT 62  // in that word; see cache/absence.h
#define IMPEL_SUPER_RECEIVER 0
#define IMPEL_SUPER_CLASS 8
#define IMPEL_READER_EPOCH 0
#define IMPEL_THREAD_READER 0
// The C library keeps 512 bytes of static thread-local storage for libraries that can do without.
#ifdef IMPEL_CHECKED
#define IMPEL_THREAD_DATA_BYTES 416
#else
#define IMPEL_THREAD_DATA_BYTES 384
#endif

// A slot is chosen from the middle of a product, because its low bits depend on too few of the hash's bits.
#define IMPEL_HASH_SHIFT 8

// See profile/sites.h.
#define IMPEL_FIRST_SITE 64
#define IMPEL_SITE_BYTES 32
#define IMPEL_SITE_CLASS 0
#define IMPEL_SITE_CALLER 8
#define IMPEL_SITE_KEY 16
#define IMPEL_SITE_EDGE 20
#define IMPEL_SITE_SAMPLE_AT 28
#define IMPEL_SITE_IS_SAMPLE 30
#define IMPEL_SITE_MULTIPLIER 0x2c1b3c6d
#define IMPEL_LANE_SHIFT 21
#define IMPEL_SAMPLE_MASK 1023  // one lookup in 1,024 is timed

// A bit of impel_unusual_receiver_bits that is set under epochs and under the hook, and at no other time.
#define IMPEL_NO_FAST_PATH_BIT 3

// How much of the vector registers a miss must save on x86-64.
#define IMPEL_VECTORS_SSE 0
#define IMPEL_VECTORS_AVX 1
#define IMPEL_VECTORS_ASK 2  // XGETBV tells which parts are in use
