// A block's type encoding.
#include "encoding/signature.h"

#include <objc/runtime.h>

#include <cstring>
#include <string>

#include "blocks/block.h"
#include "encoding/type.h"

using namespace impel::blocks;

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
