#include "classes/storage.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/fatal.h"
#include "base/pool.h"

namespace impel {

struct OwnedBlock {
  OwnedBlock* earlier;
  uint32_t size;  // with this header
  uint32_t used;
};

namespace {

constexpr size_t kUsualBlock = 512;

// Blocks are allocated under the writers' lock, so spreading them over the pool's locks would gain nothing.
constexpr const void* kPoolOwner = nullptr;

size_t aligned(size_t bytes) { return (bytes + alignof(void*) - 1) & ~(alignof(void*) - 1); }

OwnedBlock* new_block(size_t bytes, OwnedBlock* earlier) {
  if (bytes > UINT32_MAX) fatal("a class cannot hold %zu bytes in one piece", bytes);
  auto* block = static_cast<OwnedBlock*>(pool_allocate(bytes, kPoolOwner));
  *block = {earlier, static_cast<uint32_t>(bytes), sizeof(OwnedBlock)};
  return block;
}

void* take(OwnedBlock* block, size_t bytes) {
  return reinterpret_cast<char*>(block) + std::exchange(block->used, block->used + bytes);
}

}  // namespace

void* own(Class cls, size_t bytes) {
  bytes = aligned(bytes);
  if (cls->owned == nullptr || cls->owned->size - cls->owned->used < bytes) {
    cls->owned = new_block(std::max(kUsualBlock, sizeof(OwnedBlock) + bytes), cls->owned);
  }
  return take(cls->owned, bytes);
}

const char* own_text(Class cls, const char* text) {
  const size_t bytes = std::strlen(text) + 1;
  return static_cast<const char*>(std::memcpy(own(cls, bytes), text, bytes));
}

Class allocate_class(size_t bytes) {
  OwnedBlock* block = new_block(sizeof(OwnedBlock) + aligned(bytes), nullptr);
  auto* cls = static_cast<Class>(take(block, aligned(bytes)));
  cls->owned = block;
  return cls;
}

void free_owned(Class cls) {
  for (OwnedBlock* block = cls->owned; block != nullptr;) {
    OwnedBlock* earlier = block->earlier;
    pool_free(block, block->size, kPoolOwner);
    block = earlier;
  }
}

}  // namespace impel
