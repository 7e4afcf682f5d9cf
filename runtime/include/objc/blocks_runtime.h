// Keeping blocks beyond the scope that made them.
#ifndef IMPEL_OBJC_BLOCKS_RUNTIME_H
#define IMPEL_OBJC_BLOCKS_RUNTIME_H

#include <impel/export.h>
#include <stdbool.h>

// Moves a block from the stack to the heap, or takes another reference to one that is there.
IMPEL_API void* _Block_copy(const void* block);
// Gives up a reference from _Block_copy(). The last one frees the block.
IMPEL_API void _Block_release(const void* block);

#define Block_copy(...) ((__typeof__(__VA_ARGS__))_Block_copy((const void*)(__VA_ARGS__)))
#define Block_release(...) _Block_release((const void*)(__VA_ARGS__))

// The block's type encoding, or null if the compiler left none.
IMPEL_API const char* _Block_signature(void* block);
// Another name for _Block_signature().
IMPEL_API const char* block_getType_np(const void* block);
// Whether the compiler left a type encoding.
IMPEL_API bool _Block_has_signature(void* block);

#endif
