// Blocks as methods. Each gets a trampoline from a chunk: a run of identical code, then each copy's data at a
// fixed distance. The code is written once, before it becomes executable, and an empty chunk is unmapped.
#include <objc/runtime.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/fatal.h"
#include "base/locks.h"
#include "base/sanitizer.h"
#include "blocks/block.h"
#include "blocks/trampoline.h"

using Code = std::array<char, IMPEL_TRAMPOLINE_SIZE>;
extern "C" const Code impel_trampoline, impel_trampoline_stret;

namespace impel::blocks {
namespace {

static_assert(offsetof(Block_layout, invoke) == IMPEL_BLOCK_INVOKE_OFFSET);
constexpr size_t kPerChunk = IMPEL_TRAMPOLINE_DISTANCE / IMPEL_TRAMPOLINE_SIZE;

struct alignas(IMPEL_TRAMPOLINE_SIZE) BlockSlot {
  void* block;  // null while the slot is free
  BlockSlot* next_free;
};

struct Chunk {
  std::array<Code, kPerChunk> code;
  std::array<BlockSlot, kPerChunk> slots;
};
static_assert(offsetof(Chunk, slots) == IMPEL_TRAMPOLINE_DISTANCE && sizeof(BlockSlot) == sizeof(Code));

Chunk* map_chunk(const Code& pattern) {
  void* memory = mmap(nullptr, sizeof(Chunk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fatal("no memory for imp_implementationWithBlock: %s", std::strerror(errno));
  auto* chunk = static_cast<Chunk*>(memory);
  chunk->code.fill(pattern);
  __builtin___clear_cache(chunk->code.front().data(), reinterpret_cast<char*>(&chunk->slots));
  if (mprotect(chunk, sizeof chunk->code, PROT_READ | PROT_EXEC) != 0) {
    fatal("imp_implementationWithBlock may not make code executable here: %s", std::strerror(errno));
  }
  holds_heap_pointers(&chunk->slots, sizeof chunk->slots);
  return chunk;
}

void unmap_chunk(Chunk* chunk) {
  stops_holding_heap_pointers(&chunk->slots, sizeof chunk->slots);
  munmap(chunk, sizeof(Chunk));
}

// The trampolines that are copies of one pattern.
class Trampolines {
 public:
  IMP add(void* block, const Code& pattern) {
    if (with_room_.empty()) add_chunk(pattern);
    Chunk* chunk = *with_room_.begin();
    Usage& usage = chunks_[chunk];
    BlockSlot* slot = std::exchange(usage.first_free, usage.first_free->next_free);
    ++usage.used;
    if (usage.first_free == nullptr) with_room_.erase(chunk);
    slot->block = block;
    return reinterpret_cast<IMP>(&chunk->code[slot - chunk->slots.data()]);
  }

  // This and remove() give null if `implementation` is not one of these.
  void* block_of(IMP implementation) {
    const auto [chunk, slot] = find(implementation);
    return slot != nullptr ? slot->block : nullptr;
  }

  void* remove(IMP implementation) {
    const auto [chunk, slot] = find(implementation);
    if (slot == nullptr || slot->block == nullptr) return nullptr;
    void* block = std::exchange(slot->block, nullptr);
    Usage& usage = chunks_[chunk];
    slot->next_free = std::exchange(usage.first_free, slot);
    with_room_.insert(chunk);
    // The last chunk with room stays, or adding and removing one block could map and unmap it every time.
    if (--usage.used == 0 && with_room_.size() > 1) {
      with_room_.erase(chunk);
      chunks_.erase(chunk);
      unmap_chunk(chunk);
    }
    return block;
  }

 private:
  struct Usage {
    BlockSlot* first_free = nullptr;
    size_t used = 0;
  };

  void add_chunk(const Code& pattern) {
    Chunk* chunk = map_chunk(pattern);
    Usage& usage = chunks_[chunk];
    // The first is not used: a caller built with -fsanitize=function reads the bytes in front of a function.
    for (BlockSlot& slot : std::span{chunk->slots}.subspan(1))
      slot.next_free = std::exchange(usage.first_free, &slot);
    with_room_.insert(chunk);
  }

  std::pair<Chunk*, BlockSlot*> find(IMP implementation) {
    const auto after = chunks_.upper_bound(reinterpret_cast<Chunk*>(implementation));
    if (after == chunks_.begin()) return {};
    Chunk* chunk = std::prev(after)->first;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(implementation) - reinterpret_cast<uintptr_t>(chunk);
    if (offset >= sizeof Chunk::code || offset % sizeof(Code) != 0) return {};
    return {chunk, &chunk->slots[offset / sizeof(Code)]};
  }

  std::map<Chunk*, Usage> chunks_;
  std::set<Chunk*> with_room_;
};

Lock& trampolines_lock() { return lock_of(Rank::kTrampolines); }

// By whether the block returns a structure in memory. Never destroyed, since exit handlers may use them.
std::array<Trampolines, 2>& all_trampolines() IMPEL_REQUIRES(trampolines_lock()) {
  static auto* const both = new std::array<Trampolines, 2>;
  return *both;
}

}  // namespace
}  // namespace impel::blocks

using namespace impel;
using namespace impel::blocks;

IMP imp_implementationWithBlock(id block) {
  if (block == nullptr) return nullptr;
  void* copy = _Block_copy(block);
  const int flags = as_block(copy)->flags;
  const bool stret = (flags & kHasSignature) != 0 && (flags & kReturnsInMemory) != 0;

  Guard guard{trampolines_lock()};
  return all_trampolines()[stret].add(copy, stret ? impel_trampoline_stret : impel_trampoline);
}

id imp_getBlock(IMP implementation) {
  Guard guard{trampolines_lock()};
  for (Trampolines& trampolines : all_trampolines()) {
    if (void* block = trampolines.block_of(implementation)) return static_cast<id>(block);
  }
  return nullptr;
}

BOOL imp_removeBlock(IMP implementation) {
  void* block = nullptr;
  {
    Guard guard{trampolines_lock()};
    for (Trampolines& trampolines : all_trampolines()) {
      if (block == nullptr) block = trampolines.remove(implementation);
    }
  }
  _Block_release(block);
  return block != nullptr;
}
