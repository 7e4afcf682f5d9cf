// Slabs take about half of malloc's time. No existing allocator is used instead: mimalloc reserves address
// space and needs static thread-local storage, and oneTBB's has no fork handlers.
#include "objects/slabs.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "base/fatal.h"
#include "base/saved_errno.h"

namespace impel {
namespace {

// A slab is a quarter as large as all those of its size together, so a small program holds little.
constexpr size_t kSmallestSlab = size_t{4} << 10;
constexpr size_t kLargestSlab = size_t{32} << 10;
static_assert(kLargestSlab <= Header::kPaddingBits && sizeof(Slab) % sizeof(Header) == 0);

// How many blocks move at once between a thread and the slabs.
constexpr size_t kBlocksAtOnce = 32;
// In a free block's marks, the distance of the next free one is above its own.
constexpr unsigned kNextFreeShift = 16;

// malloc returns only the top of its heap to the system. So once this much more has been freed than taken
// again, the pages of a slab are returned before it is freed.
constexpr size_t kMostSpareBytes = size_t{16} << 20;
constinit std::atomic<size_t> spare_bytes{0};

// The slabs of one shard that hold blocks of one size.
struct Shelf {
  Slab* with_room;
  size_t bytes;
};
struct alignas(kCacheLine) SlabShard {
  std::array<Shelf, kMostUnitsInSlabBlock + 1> by_units;
};
constinit std::array<SlabShard, stripe_count(Rank::kSlabs)> slab_shards{};
constinit std::atomic<size_t> threads_with_blocks{0};

constinit bool uses_slabs = false;
pthread_key_t kept_blocks_key;

Shelf& shelf_of(const Slab& slab) { return slab_shards[slab.shard].by_units[slab.units]; }
bool has_room(const Slab& slab) { return slab.first_free != 0 || slab.first_uncut != 0; }

Header* block_at(Slab& slab, size_t distance) {
  return reinterpret_cast<Header*>(reinterpret_cast<char*>(&slab) + distance);
}

void shelve(Slab& slab) {
  slab.previous = nullptr;
  slab.next = std::exchange(shelf_of(slab).with_room, &slab);
  if (slab.next != nullptr) slab.next->previous = &slab;
}

void unshelve(Slab& slab) {
  (slab.previous != nullptr ? slab.previous->next : shelf_of(slab).with_room) = slab.next;
  if (slab.next != nullptr) slab.next->previous = slab.previous;
}

void cut_next_at(Slab& slab, size_t distance) {
  if (!may_follow_header(block_at(slab, distance) + 1)) distance += sizeof(Header);
  slab.first_uncut = distance + slab.units * sizeof(Header) <= slab.bytes ? distance : 0;
}

Header* take_from(Slab& slab) {
  const size_t distance = slab.first_free != 0 ? slab.first_free : slab.first_uncut;
  Header* block = block_at(slab, distance);
  if (slab.first_free != 0) {
    slab.first_free = block->marks.load(std::memory_order_relaxed) >> kNextFreeShift;
  } else {
    cut_next_at(slab, distance + slab.units * sizeof(Header));
  }
  block->marks.store(distance, std::memory_order_relaxed);
  ++slab.taken;
  if (!has_room(slab)) unshelve(slab);
  return block;
}

// Returns whether the slab is now empty, and so off its shelf.
bool return_to(Slab& slab, Header* block) {
  if (!has_room(slab)) shelve(slab);
  const uint64_t distance = block->marks.load(std::memory_order_relaxed);
  block->marks.store(distance | uint64_t{slab.first_free} << kNextFreeShift, std::memory_order_relaxed);
  slab.first_free = distance;
  if (--slab.taken != 0) return false;
  unshelve(slab);
  shelf_of(slab).bytes -= slab.bytes;
  return true;
}

Slab* allocate_slab(uint8_t shard, uint8_t units, size_t bytes) {
  void* memory = std::malloc(bytes);
  if (memory == nullptr) return nullptr;
  size_t spare = spare_bytes.load(std::memory_order_relaxed);
  while (spare != 0 && !spare_bytes.compare_exchange_weak(spare, spare - std::min(spare, bytes))) {
  }
  auto* slab = new (memory) Slab{.units = units, .shard = shard, .bytes = static_cast<uint16_t>(bytes)};
  cut_next_at(*slab, sizeof(Slab));
  return slab;
}

void free_slab(Slab* slab) {
  if (spare_bytes.fetch_add(slab->bytes) > kMostSpareBytes) {
    const SavedErrno saved;
    const uintptr_t page = getpagesize();
    const uintptr_t start = (reinterpret_cast<uintptr_t>(slab) + page - 1) & -page;
    const uintptr_t end = (reinterpret_cast<uintptr_t>(slab) + slab->bytes) & -page;
    if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);
  }
  std::free(slab);
}

void return_to_slabs(std::span<Header*> blocks) {
  Slab* emptied = nullptr;
  for (auto block = blocks.begin(); block != blocks.end();) {
    const uint8_t shard = Slab::of(*block).shard;
    const Guard guard{lock_of(Rank::kSlabs, shard)};
    for (; block != blocks.end() && Slab::of(*block).shard == shard; ++block) {
      if (Slab& slab = Slab::of(*block); return_to(slab, *block)) slab.next = std::exchange(emptied, &slab);
    }
  }
  while (emptied != nullptr) free_slab(std::exchange(emptied, emptied->next));
}

// Takes blocks from the shelf, after adding `fresh` to it if that is not null. Returns the size for a new
// slab.
size_t fill_from_shelf(KeptBlocks& kept, size_t units, Slab* fresh) {
  const Guard guard{lock_of(Rank::kSlabs, kept.shard)};
  Shelf& shelf = slab_shards[kept.shard].by_units[units];
  if (fresh != nullptr) {
    shelve(*fresh);
    shelf.bytes += fresh->bytes;
  }
  KeptBlocks::Stack& stack = kept.by_units[units];
  while (stack.height < kBlocksAtOnce && shelf.with_room != nullptr)
    stack.blocks[stack.height++] = take_from(*shelf.with_room);
  // Objects that are made one after another then lie in that order.
  std::reverse(stack.blocks.begin(), stack.blocks.begin() + stack.height);
  return std::clamp(shelf.bytes / 4, kSmallestSlab, kLargestSlab);
}

// Null for a thread that is ending.
KeptBlocks* own_kept_blocks() {
  ThreadData& thread = thread_data();
  if (thread.kept_blocks != nullptr || thread.keeps_no_blocks) return thread.kept_blocks;
  auto* kept = static_cast<KeptBlocks*>(std::malloc(sizeof(KeptBlocks)));
  if (kept == nullptr || pthread_setspecific(kept_blocks_key, kept) != 0) {
    std::free(kept);
    return nullptr;
  }
  kept->shard = threads_with_blocks++ % slab_shards.size();
  for (KeptBlocks::Stack& stack : kept->by_units) stack.height = 0;
  return thread.kept_blocks = kept;
}

void return_kept_blocks(void* /*kept*/) {
  thread_data().keeps_no_blocks = true;
  KeptBlocks* kept = std::exchange(thread_data().kept_blocks, nullptr);
  for (KeptBlocks::Stack& stack : kept->by_units) return_to_slabs({stack.blocks.data(), stack.height});
  std::free(kept);
}

}  // namespace

void start_slabs() {
  if (pthread_key_create(&kept_blocks_key, return_kept_blocks) != 0) fatal("out of thread-specific keys");
  uses_slabs = true;
}

Header* take_block_slowly(size_t units) {
  KeptBlocks* kept = uses_slabs ? own_kept_blocks() : nullptr;
  if (kept == nullptr) return nullptr;
  KeptBlocks::Stack& stack = kept->by_units[units];
  const size_t slab_bytes = fill_from_shelf(*kept, units, nullptr);
  if (stack.height == 0) fill_from_shelf(*kept, units, allocate_slab(kept->shard, units, slab_bytes));
  return stack.height != 0 ? stack.blocks[--stack.height] : nullptr;
}

void give_back_slowly(Header* block) {
  KeptBlocks* kept = own_kept_blocks();
  if (kept == nullptr) return return_to_slabs({&block, 1});
  KeptBlocks::Stack& stack = kept->by_units[Slab::of(block).units];
  if (stack.height == stack.blocks.size()) {
    // The oldest go, since the newest are in the processor's cache.
    return_to_slabs({stack.blocks.data(), kBlocksAtOnce});
    std::shift_left(stack.blocks.begin(), stack.blocks.end(), kBlocksAtOnce);
    stack.height -= kBlocksAtOnce;
  }
  stack.blocks[stack.height++] = block;
}

}  // namespace impel
