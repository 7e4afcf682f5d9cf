#include "classes/storage.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/fatal.h"
#include "base/pool.h"
#include "classes/hierarchy.h"

namespace impel {
namespace {

// The header of each block. A class that was made at run time is at the start of a block, and that block's
// `next` leads to the others that the class owns, newest first.
struct Block {
  Block* next;
  uint32_t size;  // with this header
  uint32_t used;
};

constexpr size_t kUsualBlock = 512;

// Blocks are allocated under the writers' lock, so spreading them over the pool's locks would gain nothing.
constexpr const void* kPoolOwner = nullptr;

// Compiled classes are never freed, so they share their blocks.
Block* compiled_classes_blocks IMPEL_GUARDED_BY(classes_lock()) = nullptr;

size_t aligned(size_t bytes) { return (bytes + alignof(void*) - 1) & ~(alignof(void*) - 1); }

Block* block_of(Class allocated) { return reinterpret_cast<Block*>(allocated) - 1; }

Block* new_block(size_t bytes, Block* next) {
  if (bytes > UINT32_MAX) fatal("a class cannot hold %zu bytes in one piece", bytes);
  auto* block = static_cast<Block*>(pool_allocate(bytes, kPoolOwner));
  *block = {next, static_cast<uint32_t>(bytes), sizeof(Block)};
  return block;
}

}  // namespace

void* own(Class cls, size_t bytes) {
  cls = instance_side(cls);
  Block*& newest = cls->has(kAllocated) ? block_of(cls)->next : compiled_classes_blocks;
  bytes = aligned(bytes);
  if (newest == nullptr || newest->size - newest->used < bytes) {
    newest = new_block(std::max(kUsualBlock, sizeof(Block) + bytes), newest);
  }
  return reinterpret_cast<char*>(newest) + std::exchange(newest->used, newest->used + bytes);
}

const char* own_text(Class cls, const char* text) {
  const size_t bytes = std::strlen(text) + 1;
  return static_cast<const char*>(std::memcpy(own(cls, bytes), text, bytes));
}

Class allocate_class(size_t bytes) {
  auto* cls = reinterpret_cast<Class>(new_block(sizeof(Block) + bytes, nullptr) + 1);
  cls->set(kAllocated);
  return cls;
}

void free_with_owned(Class cls) {
  for (Block* block = block_of(cls); block != nullptr;) {
    Block* next = block->next;
    pool_free(block, block->size, kPoolOwner);
    block = next;
  }
}

}  // namespace impel
