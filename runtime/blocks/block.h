// Blocks, by clang's "Block Implementation Specification".
#pragma once

#include <objc/blocks_private.h>

namespace impel::blocks {

enum Flag : int {
  kOnHeap = 1 << 24,  // the runtime's; the compiler sets the rest
  kHasHelpers = 1 << 25,
  kIsGlobal = 1 << 28,
  kReturnsInMemory = 1 << 29,
  kHasSignature = 1 << 30,
};

inline Block_layout* as_block(const void* block) {
  return static_cast<Block_layout*>(const_cast<void*>(block));
}

// After the last release of a block on the heap.
void destroy(Block_layout* block);

}  // namespace impel::blocks
