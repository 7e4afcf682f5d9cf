// Blocks are cut from chunks, and a freed block goes on the free list of its size. Large ones are mapped one
// by one.
// 1. A chunk is never unmapped, so a thread may read the link in a block that another has just taken.
// 2. A list's head is a block's place and a count of changes, in one word. So a thread that was stopped
//    notices that the list has changed, even if the same block is first again.
#include "base/pool.h"

#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "base/fatal.h"
#include "base/locks.h"
#include "base/sanitizer.h"
#include "base/saved_errno.h"

namespace impel {
namespace {

// A chunk's number, and then an offset in units of kPoolAlignment. No block is at offset 0, where the chunk's
// number is kept, so 0 means none.
using Place = uint32_t;

constexpr size_t kChunkBytes = size_t{2} << 20;  // a huge page, and aligned as one
constexpr size_t kUnitsInChunk = kChunkBytes / kPoolAlignment;
constexpr size_t kMostChunks = UINT32_MAX / kUnitsInChunk;

// Small blocks come in every size, and medium ones in eight sizes for each doubling.
constexpr size_t kMostSmallUnits = 1024 / kPoolAlignment;
constexpr size_t kMostMediumUnits = (size_t{128} << 10) / kPoolAlignment;
constexpr unsigned kMediumPrecisionBits = 3;
constexpr size_t kPoolShards = 8;

#if __has_feature(address_sanitizer)
constexpr size_t kRedZoneUnits = 1;
#else
constexpr size_t kRedZoneUnits = 0;
#endif

constinit std::array<std::atomic<char*>, kMostChunks> chunks{};
alignas(kCacheLine) constinit std::atomic<Place> first_unused{0};

char* address_of(Place place) {
  return chunks[place / kUnitsInChunk].load(std::memory_order_acquire) +
         place % kUnitsInChunk * kPoolAlignment;
}

Place place_of(const void* block) {
  const size_t offset = reinterpret_cast<uintptr_t>(block) % kChunkBytes;
  const uint32_t number = *reinterpret_cast<const uint32_t*>(static_cast<const char*>(block) - offset);
  return number * kUnitsInChunk + offset / kPoolAlignment;
}

char* map_memory(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fatal("out of memory");
  return static_cast<char*>(memory);
}

// Threads that race here each map one, and all but the first give theirs back.
void add_chunk(size_t number) {
  if (number >= kMostChunks) fatal("out of memory");
  if (chunks[number].load(std::memory_order_acquire) != nullptr) return;
  const SavedErrno saved;
  char* mapped = map_memory(2 * kChunkBytes);
  const size_t before = -reinterpret_cast<uintptr_t>(mapped) % kChunkBytes;
  char* chunk = mapped + before;
  if (before != 0) munmap(mapped, before);
  munmap(chunk + kChunkBytes, kChunkBytes - before);
  // A small program pays only for the small pages that it touches; a large one is spared TLB misses.
  madvise(chunk, kChunkBytes, number == 0 ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  *reinterpret_cast<uint32_t*>(chunk) = number;
  // Pairs with the loads in address_of().
  if (char* none = nullptr; chunks[number].compare_exchange_strong(none, chunk)) {
    holds_heap_pointers(chunk, kChunkBytes);
  } else {
    munmap(chunk, kChunkBytes);
  }
}

void* cut_block(size_t units) {
  for (Place first = first_unused.load(std::memory_order_acquire);;) {
    Place start = first;
    if (first % kUnitsInChunk == 0 || first % kUnitsInChunk + units > kUnitsInChunk) {
      const size_t number = (size_t{first} + kUnitsInChunk - 1) / kUnitsInChunk;
      add_chunk(number);
      start = number * kUnitsInChunk + 1;
    }
    if (first_unused.compare_exchange_weak(first, start + units, std::memory_order_acq_rel))
      return address_of(start);
  }
}

class FreeList {
 public:
  void push(void* block) {
    const Place place = place_of(block);
    Head head = head_.load(std::memory_order_relaxed);
    do {
      set_link(block, head.first);
      // Pairs with pop(): the block's last uses come before its next.
    } while (!head_.compare_exchange_weak(head, {place, head.changes + 1}, std::memory_order_release,
                                          std::memory_order_relaxed));
  }

  void* pop() {
    for (Head head = head_.load(std::memory_order_acquire); head.first != 0;) {
      void* block = address_of(head.first);
      if (head_.compare_exchange_weak(head, {link_in(block), head.changes + 1}, std::memory_order_acquire))
        return block;
    }
    return nullptr;
  }

 private:
  struct alignas(8) Head {
    Place first;
    uint32_t changes;
  };

  // A free block is poisoned. And if the block has been taken meanwhile, what is read here is thrown away.
  __attribute__((no_sanitize("address", "thread"), noinline)) static Place link_in(const void* block) {
    return *static_cast<const volatile Place*>(block);
  }
  __attribute__((no_sanitize("address"))) static void set_link(void* block, Place next) {
    *static_cast<volatile Place*>(block) = next;
  }

  std::atomic<Head> head_{};
};

struct alignas(kCacheLine) SmallLists {
  std::array<FreeList, kMostSmallUnits + 1> by_units;
};
constinit std::array<SmallLists, kPoolShards> small_lists{};
constinit std::array<FreeList, (std::bit_width(kMostMediumUnits) << kMediumPrecisionBits)> medium_lists{};

struct SizeClass {
  size_t units;
  FreeList* list;  // null for a large block
};

SizeClass size_class(size_t bytes, const void* owner) {
  const size_t units = std::max<size_t>((bytes + kPoolAlignment - 1) / kPoolAlignment, 1) + kRedZoneUnits;
  if (units <= kMostSmallUnits)
    return {units, &small_lists[(hash_address(owner) >> 56) % kPoolShards].by_units[units]};
  if (units > kMostMediumUnits) return {units, nullptr};
  const unsigned shift = std::bit_width(units - 1) - 1 - kMediumPrecisionBits;
  const size_t steps = ((units - 1) >> shift) + 1;
  return {steps << shift, &medium_lists[(shift << kMediumPrecisionBits) + steps]};
}

// Tells AddressSanitizer, in the builds that have it, how much of a block may be used.
void set_usable([[maybe_unused]] void* block, [[maybe_unused]] size_t bytes, [[maybe_unused]] size_t units) {
#if __has_feature(address_sanitizer)
  __asan_poison_memory_region(block, units * kPoolAlignment);
  __asan_unpoison_memory_region(block, bytes);
#endif
}

}  // namespace

void* pool_allocate(size_t bytes, const void* owner) {
  const auto [units, list] = size_class(bytes, owner);
  if (list == nullptr) {
    void* block = map_memory(bytes);
    holds_heap_pointers(block, bytes);
    return block;
  }
  void* reused = list->pop();
  void* block = reused != nullptr ? reused : cut_block(units);
  set_usable(block, bytes, units);
  if (reused != nullptr) {
    const IgnoredAccesses ignored;
    std::memset(block, 0, bytes);
  }
  return block;
}

void pool_free(void* block, size_t bytes, const void* owner) {
  const auto [units, list] = size_class(bytes, owner);
  if (list == nullptr) {
    stops_holding_heap_pointers(block, bytes);
    munmap(block, bytes);
    return;
  }
  set_usable(block, 0, units);
  list->push(block);
}

}  // namespace impel
