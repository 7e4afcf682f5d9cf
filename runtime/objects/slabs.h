// The memory of small objects. It is cut from slabs, which come from malloc and go back to it when they
// empty. Each thread keeps some free blocks of each size, so that making and freeing an object usually takes
// no lock.
// 1. A block starts with its object's Header. The padding bits there always give the distance from the slab.
// 2. A slab's free list and its count are guarded by its shard's lock, one of Rank::kSlabs.
// 3. A free block has no cookie, and nothing else of it is overwritten until it is used again.
#pragma once

#include <array>

#include "base/thread_data.h"
#include "objects/header.h"

namespace impel {

// Sizes are in units of one Header, and include it.
constexpr size_t kMostUnitsInSlabBlock = 16;

struct Slab {
  static Slab& of(const Header* block) {
    const uint64_t distance = block->marks.load(std::memory_order_relaxed) & Header::kPaddingBits;
    return *reinterpret_cast<Slab*>(reinterpret_cast<uintptr_t>(block) - distance);
  }

  // In its shard's list, while it has a free block.
  Slab* next;
  Slab* previous;
  uint8_t units;
  uint8_t shard;
  uint16_t bytes;
  uint16_t taken;  // blocks that are objects, or that a thread keeps
  // Distances from the slab; 0 for none.
  uint16_t first_free;
  uint16_t first_uncut;
};

struct KeptBlocks {
  struct Stack {
    size_t height;
    std::array<Header*, 63> blocks;
  };

  uint8_t shard;
  std::array<Stack, kMostUnitsInSlabBlock + 1> by_units;
};

// Until this is called, and in a process that never calls it, take_block() gives null.
void start_slabs();

Header* take_block_slowly(size_t units);
void give_back_slowly(Header* block);

// Null if the object is to come from malloc.
inline Header* take_block(size_t units) {
  KeptBlocks* kept = thread_data().kept_blocks;
  if (kept == nullptr || kept->by_units[units].height == 0) [[unlikely]]
    return take_block_slowly(units);
  KeptBlocks::Stack& stack = kept->by_units[units];
  return stack.blocks[--stack.height];
}

// The block's marks hold nothing but its padding bits.
inline void give_back(Header* block) {
  KeptBlocks* kept = thread_data().kept_blocks;
  if (kept == nullptr) [[unlikely]]
    return give_back_slowly(block);
  KeptBlocks::Stack& stack = kept->by_units[Slab::of(block).units];
  if (stack.height == stack.blocks.size()) [[unlikely]]
    return give_back_slowly(block);
  stack.blocks[stack.height++] = block;
}

}  // namespace impel
