// Making and destroying objects.
#include "objects/instance.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/fatal.h"
#include "classes/class_pair.h"
#include "classes/initialize.h"
#include "classes/ivar_layout.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "dispatch/send.h"
#include "objects/associations.h"
#include "objects/header.h"
#include "objects/hidden_class.h"
#include "objects/weak.h"

using namespace impel;

namespace {

constexpr size_t kLargestAlignment = 2048;  // within a page, so that may_follow_header() can be met

id place_at(char* object, const char* start, size_t bytes, size_t block_bytes) {
  new (object - sizeof(Header)) Header{cookie_for(object) | (object - sizeof(Header) - start), 0};
  std::memset(object, 0, bytes);
  object_allocated(object, bytes, start + block_bytes);
  return reinterpret_cast<id>(object);
}

// The padding begins with `unfit`, a block that is freed with the object. Freed now, it would be malloc's
// answer to every later request of its size, and all those objects would be padded too.
__attribute__((noinline)) id allocate_padded(size_t bytes, size_t alignment, void* unfit) {
  // Valgrind does not search the padding for pointers, and would report that block as lost.
  if (has_checker()) std::free(std::exchange(unfit, nullptr));
  const size_t block_bytes = sizeof(Header) + 2 * alignment + bytes;
  auto* start = static_cast<char*>(std::malloc(block_bytes));
  if (start == nullptr) {
    std::free(unfit);
    return nullptr;
  }
  *reinterpret_cast<void**>(start) = unfit;
  char* object = start + 2 * sizeof(Header);
  object += -reinterpret_cast<uintptr_t>(object) % alignment;
  return place_at(may_follow_header(object) ? object : object + alignment, start, bytes, block_bytes);
}

// Zeroed, behind a header. calloc would be slower: it bypasses the allocator's per-thread cache.
id allocate(size_t bytes, size_t alignment) {
  if (alignment > sizeof(Header))
    return allocate_padded(bytes, std::min(alignment, kLargestAlignment), nullptr);
  auto* start = static_cast<char*>(std::malloc(sizeof(Header) + bytes));
  if (start == nullptr) return nullptr;
  if (!may_follow_header(start + sizeof(Header))) return allocate_padded(bytes, sizeof(Header), start);
  return place_at(start + sizeof(Header), start, bytes, sizeof(Header) + bytes);
}

void free_memory(id object) {
  Header* header = header_if_any(object);
  if (header == nullptr)
    fatal("object_dispose: %p is not from class_createInstance", static_cast<void*>(object));
  // The cookie goes too: whatever comes to lie here next may have no header.
  const uint64_t marks = header->marks.load(std::memory_order_relaxed);
  *reinterpret_cast<volatile uint64_t*>(&header->marks) = 0;
  char* start = reinterpret_cast<char*>(header) - (marks & Header::kPaddingBits);
  object_will_be_freed(object);
  if ((marks & Header::kPaddingBits) != 0) std::free(*reinterpret_cast<void**>(start));
  std::free(start);
}

void call(Method method, id object) {
  reinterpret_cast<void (*)(id, SEL)>(implementation_of(method))(object, method->selector);
}

// Subclass first.
void destruct(id object, Class cls) {
  for (; cls != nullptr && cls->has(kDestructs); cls = cls->parent()) {
    if (Method destructor = std::atomic_ref{cls->destructor}.load(std::memory_order_acquire))
      call(destructor, object);
  }
}

// Superclass first. If a constructor throws, the parts already made are destroyed.
void construct(id object, Class cls) {
  if (cls == nullptr || !cls->has(kConstructs)) return;
  const Found found = search(cls, *known(Known::kCxxConstruct), ReadSection{});
  construct(object, found.owner->parent());
  try {
    call(found.method, object);
  } catch (...) {
    destruct(object, found.owner->parent());
    free_memory(object);
    throw;
  }
}

bool allocates_plainly(Class cls) {
  initialize(cls);
  return cls->isa->has(kPlainAlloc);
}

}  // namespace

void impel::drop_side_data(id object) {
  clear_weak_references(object);
  drop_hidden_class(object);
  remove_associations_for_good(object);
  // An associated value's -dealloc may have stored a weak reference to its owner.
  if (may_have(object, kHasAssociations)) clear_weak_references(object);
}

id class_createInstance(Class cls, size_t extra_bytes) {
  if (cls == nullptr || extra_bytes > PTRDIFF_MAX) return nullptr;
  set_up(cls);
  if (cls->has(kImmortal)) [[unlikely]] {
    for (uintptr_t tag = 1; tag < impel_small_object_classes.size(); ++tag) {
      if (impel_small_object_classes[tag].load() == cls) return reinterpret_cast<id>(tag);
    }
  }
  const size_t bytes = std::max<size_t>(cls->instance_size, sizeof(Class)) + extra_bytes;
  id object = allocate(bytes, instance_alignment(cls));
  if (object == nullptr) return nullptr;
  object->isa = cls;
  if (cls->has(kConstructs)) construct(object, cls);
  return object;
}

id object_dispose(id object) {
  if (object == nullptr || tag_of(object) != 0) return nullptr;
  destruct(object, class_of(object));
  drop_side_data(object);
  free_memory(object);
  return nullptr;
}

void objc_disposeClassPair(Class cls) {
  if (cls == nullptr) return;
  if (!cls->has(kAllocated) || cls->has(kHidden)) {
    return warn("class %s is not disposed of: it is not from objc_allocateClassPair", cls->name);
  }
  if (!is_leaf(cls)) return warn("class %s is not disposed of: it still has subclasses", cls->name);
  for (Class each : {cls, cls->isa}) {
    remove_associations_for_good(each->as_object());
    clear_weak_references(each->as_object());
  }
  dispose_class(cls);
}

// The compiler emits these three for [cls alloc], [cls allocWithZone:nil] and [[cls alloc] init].
IMPEL_API id objc_alloc(Class cls) {
  if (cls == nullptr) return nullptr;
  return allocates_plainly(cls) ? class_createInstance(cls, 0) : send<id>(cls->as_object(), Known::kAlloc);
}

IMPEL_API id objc_allocWithZone(Class cls) {
  if (cls == nullptr) return nullptr;
  if (allocates_plainly(cls)) return class_createInstance(cls, 0);
  return send<id>(cls->as_object(), Known::kAllocWithZone, static_cast<void*>(nullptr));
}

IMPEL_API id objc_alloc_init(Class cls) {
  id object = objc_alloc(cls);
  if (object == nullptr || class_of(object)->has(kPlainInit)) return object;
  return send<id>(object, Known::kInit);
}
