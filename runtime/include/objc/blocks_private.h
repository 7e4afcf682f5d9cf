// The inside of a block, as clang's Block ABI lays it out.
#ifndef IMPEL_OBJC_BLOCKS_PRIVATE_H
#define IMPEL_OBJC_BLOCKS_PRIVATE_H

#include <objc/blocks_runtime.h>

// Without helpers (bit 25 of the flags), the encoding comes straight after the size.
struct Block_descriptor {
  unsigned long reserved;
  unsigned long size;
  void (*copy_helper)(void* to, void* from);
  void (*dispose_helper)(void* block);
  const char* encoding;
};

// The captured variables follow.
struct Block_layout {
  void* isa;
  int flags;
  int reserved;
  void (*invoke)(void*, ...);
  struct Block_descriptor* descriptor;
};

// The layout before blocks had descriptors. Only the first two fields still hold.
struct Block_basic {
  void* isa;
  int Block_flags;
  int Block_size;
  void (*Block_invoke)(void*);
  void (*Block_copy)(void* to, void* from);
  void (*Block_dispose)(void* block);
};

// Takes a reference, unless the last release has begun.
IMPEL_API bool _Block_tryRetain(const void* block);
// Whether the last release has begun.
IMPEL_API bool _Block_isDeallocating(const void* block);

#endif
