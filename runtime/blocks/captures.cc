// What the compiler's copy and dispose helpers call for each captured object, block and __block variable.
#include <objc/objc-arc.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/fatal.h"
#include "base/sanitizer.h"
#include "blocks/block.h"

namespace impel::blocks {
namespace {

enum Capture : int {
  kCapturedObject = 3,
  kCapturedBlock = 7,
  kVariable = 8,
  kWeak = 16,
  kInsideVariable = 128,  // the value of a __block variable, which without ARC is not retained
};

// A __block variable. It starts on the stack and moves to the heap when a block that uses it does.
struct Variable {
  void* isa;
  Variable* forwarding;  // the copy that is in use
  int flags;             // on the heap, the low bits count references
  int size;
  // Only with kHasHelpers.
  void (*move)(Variable* to, Variable* from);
  void (*dispose)(Variable*);
};

// Also the largest count. One that reaches it never changes again, and the variable is never freed.
constexpr int kCountMask = kOnHeap - 1;

// Returns the flags as they were.
int add_to_count(Variable* variable, int change) {
  std::atomic_ref flags{variable->flags};
  int seen = flags.load(std::memory_order_relaxed);
  // Pairs with itself: whoever takes the count to zero sees what the other owners wrote.
  while ((seen & kOnHeap) && (seen & kCountMask) != kCountMask &&
         !flags.compare_exchange_weak(seen, seen + change, std::memory_order_acq_rel)) {
  }
  return seen;
}

Variable* retain_variable(Variable* variable) {
  variable = variable->forwarding;
  if (add_to_count(variable, 1) & kOnHeap) return variable;

  auto* copy = static_cast<Variable*>(std::malloc(variable->size));
  if (!copy) fatal("no memory for a __block variable of %d bytes", variable->size);
  std::memcpy(copy, variable, variable->size);
  copy->flags |= kOnHeap | 2;  // one for the block, and one for the scope that declares the variable
  copy->forwarding = variable->forwarding = copy;
  if (variable->flags & kHasHelpers) variable->move(copy, variable);
  return copy;
}

void release_variable(Variable* variable) {
  variable = variable->forwarding;
  happens_before(&variable->flags);
  const int flags = add_to_count(variable, -1);
  if (!(flags & kOnHeap) || (flags & kCountMask) != 1) return;
  happens_after(&variable->flags);
  if (flags & kHasHelpers) variable->dispose(variable);
  std::free(variable);
}

}  // namespace
}  // namespace impel::blocks

using namespace impel::blocks;

IMPEL_API void _Block_object_assign(void** to, void* value, int kind) {
  if (kind == kCapturedObject) {
    value = objc_retain(static_cast<id>(value));
  } else if (kind == kCapturedBlock) {
    value = _Block_copy(value);
  } else if ((kind & ~kWeak) == kVariable) {
    value = retain_variable(static_cast<Variable*>(value));
  }
  *to = value;
}

IMPEL_API void _Block_object_dispose(void* value, int kind) {
  if (kind == kCapturedObject) {
    objc_release(static_cast<id>(value));
  } else if (kind == kCapturedBlock) {
    _Block_release(value);
  } else if ((kind & ~kWeak) == kVariable) {
    release_variable(static_cast<Variable*>(value));
  }
}
