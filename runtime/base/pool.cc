#include "base/pool.h"

#include <cstdlib>
#include <cstring>

#include "base/fatal.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "base/pointer_map.h"
#include "base/region.h"

namespace impel {
namespace {

#ifdef IMPEL_CHECKED
constexpr size_t kLargest = 0;  // sanitizers must see every allocation
#else
constexpr size_t kLargest = 1024;
#endif

struct FreeBlock {
  FreeBlock* next;
};

struct alignas(kCacheLine) Shard {
  std::array<FreeBlock*, kLargest / kPoolAlignment + 1> free_by_size;
};

constinit Region region;
constinit std::array<Shard, stripe_count(Rank::kPool)> shards{};

// Classes point past the start of their tables, which Memcheck would report as possibly lost. So under it,
// this keeps a pointer to the start of each block that is from malloc.
constinit Immortal<PointerMap<void*>> heap_blocks IMPEL_GUARDED_BY(lock_of(Rank::kPool));

void track_heap_block(void* block, bool live) {
  if (active_checker != Checker::kMemcheck) return;
  Guard guard{lock_of(Rank::kPool)};
  if (live) {
    (*heap_blocks)[block] = block;
  } else {
    heap_blocks->take(block);
  }
}

size_t units(size_t bytes) { return (bytes + kPoolAlignment - 1) / kPoolAlignment; }

void* reuse(size_t bytes, const void* owner) {
  const size_t stripe = stripe_of(Rank::kPool, owner);
  Guard guard{lock_of(Rank::kPool, stripe)};
  FreeBlock*& first = shards[stripe].free_by_size[units(bytes)];
  FreeBlock* block = first;
  if (block != nullptr) first = block->next;
  return block;
}

}  // namespace

void start_pool() { region.reserve(); }

void* pool_allocate(size_t bytes, const void* owner) {
  const size_t rounded = units(bytes) * kPoolAlignment;
  if (bytes <= kLargest) {
    if (void* block = reuse(bytes, owner)) return std::memset(block, 0, rounded);
    if (void* block = region.take(rounded)) return block;
  }
  void* block = std::aligned_alloc(kPoolAlignment, rounded);
  if (block == nullptr) fatal("out of memory");
  track_heap_block(block, true);
  return std::memset(block, 0, rounded);
}

void pool_free(void* block, size_t bytes, const void* owner) {
  if (!region.contains(block)) {
    track_heap_block(block, false);
    return std::free(block);
  }
  const size_t stripe = stripe_of(Rank::kPool, owner);
  Guard guard{lock_of(Rank::kPool, stripe)};
  FreeBlock*& first = shards[stripe].free_by_size[units(bytes)];
  *static_cast<FreeBlock*>(block) = {first};
  first = static_cast<FreeBlock*>(block);
}

}  // namespace impel
