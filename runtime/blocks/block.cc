// Copying and releasing blocks, and reading their type encodings. A block on the heap is an ordinary object,
// with the runtime's own reference count.
#include "blocks/block.h"

#include <objc/objc-arc.h>

#include <cstring>
#include <string>

#include "base/fatal.h"
#include "blocks/block_classes.h"
#include "encoding/type.h"
#include "objects/counts.h"

namespace impel::blocks {
namespace {

id as_object(const void* block) { return reinterpret_cast<id>(as_block(block)); }

bool is_on_heap(const void* block) { return block != nullptr && (as_block(block)->flags & kOnHeap) != 0; }

Block_layout* move_to_heap(Block_layout* block) {
  const size_t size = block->descriptor->size;
  Block_layout* copy = as_block(class_createInstance(&_NSConcreteMallocBlock, size - sizeof(Block_layout)));
  if (copy == nullptr) fatal("no memory for a block of %zu bytes", size);
  std::memcpy(copy, block, size);
  copy->isa = &_NSConcreteMallocBlock;
  copy->flags |= kOnHeap;
  try {
    if ((block->flags & kHasHelpers) != 0) block->descriptor->copy_helper(copy, block);
  } catch (...) {
    object_dispose(as_object(copy));
    throw;
  }
  return copy;
}

}  // namespace

void destroy(Block_layout* block) {
  if ((block->flags & kHasHelpers) != 0) block->descriptor->dispose_helper(block);
  object_dispose(as_object(block));
}

}  // namespace impel::blocks

using namespace impel;
using namespace impel::blocks;

void* _Block_copy(const void* block) {
  if (block == nullptr || (as_block(block)->flags & kIsGlobal) != 0) return as_block(block);
  if (!is_on_heap(block)) return move_to_heap(as_block(block));
  increment(as_object(block));
  return as_block(block);
}

void _Block_release(const void* block) {
  if (is_on_heap(block) && objc_release_fast_no_destroy_np(as_object(block))) destroy(as_block(block));
}

bool _Block_tryRetain(const void* block) { return !is_on_heap(block) || try_increment(as_object(block)); }

bool _Block_isDeallocating(const void* block) {
  return is_on_heap(block) && is_deallocating(as_object(block));
}

id objc_retainBlock(id block) { return static_cast<id>(_Block_copy(block)); }

const char* block_getType_np(const void* block) {
  if (!block) return nullptr;
  const int flags = as_block(block)->flags;
  if (!(flags & kHasSignature)) return nullptr;
  const Block_descriptor* descriptor = as_block(block)->descriptor;
  return flags & kHasHelpers ? descriptor->encoding : reinterpret_cast<const char*>(descriptor->copy_helper);
}

const char* _Block_signature(void* block) { return block_getType_np(block); }

bool _Block_has_signature(void* block) { return block_getType_np(block) != nullptr; }

// A block's arguments start with (block, self) and a method's with (self, _cmd), so the offsets still hold.
char* block_copyIMPTypeEncoding_np(id block) {
  const char* types = block_getType_np(block);
  impel::encoding::SignatureReader reader{types};
  if (!reader.next()) return nullptr;
  const std::optional<std::string_view> itself = reader.next();
  const std::optional<std::string_view> self = reader.next();
  if (!itself || !self) return nullptr;
  const char kind = *impel::encoding::skip_qualifiers(self->data());
  if (kind != _C_ID && kind != _C_CLASS) return nullptr;

  std::string method{types, itself->data()};
  method.append(1, _C_ID).append(itself->data() + itself->size(), self->data());
  method.append(1, _C_SEL).append(self->data() + self->size());
  return strdup(method.c_str());
}
