// Blocks as methods. Each gets a trampoline from a chunk: a run of identical code, then each copy's data at a
// fixed distance. The code is written once, before it becomes executable, and chunks are never unmapped.
#include <objc/runtime.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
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
  BlockSlot** free_list;  // that of its kind of trampoline
};

struct Chunk {
  std::array<Code, kPerChunk> code;
  std::array<BlockSlot, kPerChunk> slots;
};
static_assert(offsetof(Chunk, slots) == IMPEL_TRAMPOLINE_DISTANCE && sizeof(BlockSlot) == sizeof(Code));

struct ChunkList {
  Chunk* chunk;
  ChunkList* next;
};

Lock& trampolines_lock() { return lock_of(Rank::kTrampolines); }

constinit ChunkList* chunks IMPEL_GUARDED_BY(trampolines_lock()) = nullptr;
// By whether the block returns a structure in memory.
constinit std::array<BlockSlot*, 2> free_slots IMPEL_GUARDED_BY(trampolines_lock()){};

void add_chunk(const Code& pattern, BlockSlot*& free_list) IMPEL_REQUIRES(trampolines_lock()) {
  void* memory = mmap(nullptr, sizeof(Chunk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fatal("no memory for imp_implementationWithBlock: %s", std::strerror(errno));
  auto* chunk = static_cast<Chunk*>(memory);
  chunk->code.fill(pattern);
  __builtin___clear_cache(chunk->code.front().data(), reinterpret_cast<char*>(&chunk->slots));
  if (mprotect(chunk, sizeof chunk->code, PROT_READ | PROT_EXEC) != 0) {
    fatal("imp_implementationWithBlock may not make code executable here: %s", std::strerror(errno));
  }
  // The first is not used: a caller built with -fsanitize=function reads the bytes in front of a function.
  for (BlockSlot& slot : std::span{chunk->slots}.subspan(1))
    slot = {nullptr, std::exchange(free_list, &slot), &free_list};
  holds_heap_pointers(&chunk->slots, sizeof chunk->slots);
  chunks = new ChunkList{chunk, chunks};
}

// Null if `implementation` is not a trampoline.
BlockSlot* slot_of(IMP implementation) IMPEL_REQUIRES(trampolines_lock()) {
  for (ChunkList* each = chunks; each != nullptr; each = each->next) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(implementation) - reinterpret_cast<uintptr_t>(each->chunk);
    if (offset < sizeof Chunk::code && offset % sizeof(Code) == 0)
      return &each->chunk->slots[offset / sizeof(Code)];
  }
  return nullptr;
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
  BlockSlot*& free_list = free_slots[stret];
  if (free_list == nullptr) add_chunk(stret ? impel_trampoline_stret : impel_trampoline, free_list);
  BlockSlot* slot = std::exchange(free_list, free_list->next_free);
  slot->block = copy;
  return reinterpret_cast<IMP>(reinterpret_cast<char*>(slot) - IMPEL_TRAMPOLINE_DISTANCE);
}

id imp_getBlock(IMP implementation) {
  Guard guard{trampolines_lock()};
  const BlockSlot* slot = slot_of(implementation);
  return slot != nullptr ? static_cast<id>(slot->block) : nullptr;
}

BOOL imp_removeBlock(IMP implementation) {
  void* block = nullptr;
  {
    Guard guard{trampolines_lock()};
    BlockSlot* slot = slot_of(implementation);
    if (slot == nullptr || slot->block == nullptr) return NO;
    block = std::exchange(slot->block, nullptr);
    slot->next_free = std::exchange(*slot->free_list, slot);
  }
  _Block_release(block);
  return YES;
}
