// Making, copying and destroying objects.
#include "objects/instance.h"

#include <malloc.h>
#include <objc/objc-arc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory_resource>
#include <utility>

#include "base/fatal.h"
#include "classes/class_pair.h"
#include "classes/initialize.h"
#include "classes/members.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "dispatch/send.h"
#include "objects/associations.h"
#include "objects/counts.h"
#include "objects/hidden_class.h"
#include "objects/side_header.h"
#include "objects/slabs.h"
#include "objects/weak.h"
#include "profile/events.h"

using namespace impel;

namespace {

// An object that is aligned to more than this starts a page, and may_follow_header() is false of it.
constexpr size_t kMostAlignmentBehindHeader = 2048;

// object_copy() cannot tell an object's extra bytes from what its block has to spare, so all are zeroed.
id place_at(char* object, char* start, size_t bytes, size_t block_bytes) {
  new (object - sizeof(Header)) Header{cookie_for(object) | (object - sizeof(Header) - start), 0};
  asm("" : "+r"(object));  // _FORTIFY_SOURCE would allow only the bytes that malloc was asked for
  std::memset(object, 0, start + malloc_usable_size(start) - object);
  object_allocated(object, bytes, start + block_bytes);
  return reinterpret_cast<id>(object);
}

// `unfit` is null, or a block from malloc in which the object would have started a page. The padding points
// to it, and it is freed with the object. If it were freed now, malloc would offer it for every later object
// of this size, and all those would be padded too.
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

__attribute__((noinline)) id allocate_at_page(Class cls, size_t bytes) {
  void* object = nullptr;
  if (posix_memalign(&object, instance_alignment(cls), bytes) != 0) return nullptr;
  cls->set(kSideHeaders);
  add_side_header(static_cast<id>(object));
  return static_cast<id>(std::memset(object, 0, bytes));
}

// calloc would be slower: it bypasses the allocator's per-thread cache.
__attribute__((noinline)) id allocate_with_malloc(Class cls, size_t bytes) {
  if (const size_t alignment = instance_alignment(cls); alignment > sizeof(Header)) {
    return alignment > kMostAlignmentBehindHeader ? allocate_at_page(cls, bytes)
                                                  : allocate_padded(bytes, alignment, nullptr);
  }
  auto* start = static_cast<char*>(std::malloc(sizeof(Header) + bytes));
  if (start == nullptr) return nullptr;
  if (!may_follow_header(start + sizeof(Header))) return allocate_padded(bytes, sizeof(Header), start);
  return place_at(start + sizeof(Header), start, bytes, sizeof(Header) + bytes);
}

// Zeroed, and with a header.
__attribute__((always_inline)) inline id allocate(Class cls, size_t bytes) {
  const size_t units = 1 + (bytes + sizeof(Header) - 1) / sizeof(Header);
  const bool fits = units <= kMostUnitsInSlabBlock && instance_alignment(cls) <= sizeof(Header);
  Header* block = fits ? take_block(units) : nullptr;
  if (block == nullptr) return allocate_with_malloc(cls, bytes);
  new (block)
      Header{cookie_for(block + 1) | block->marks.load(std::memory_order_relaxed) | Header::kInSlab, 0};
  for (size_t unit = 1; unit < units; ++unit) {
    new (block + unit) std::array<char, sizeof(Header)>{};
    asm("");  // or the loop becomes a call of memset, which takes longer
  }
  return reinterpret_cast<id>(block + 1);
}

void free_in_slab(Header* header, uint64_t marks) {
  header->marks.store(marks & Header::kPaddingBits, std::memory_order_relaxed);
  give_back(header);
}

void free_memory(id object) {
  count_destroyed(class_of(object));
  const bool had_side_header = class_of(object)->has(kSideHeaders) && remove_side_header(object);
  Header* header = header_in_front(object);
  // The object is then at the start of its block.
  if (header == nullptr && had_side_header) return std::free(object);
  if (header == nullptr)
    fatal("object_dispose: %p is not from class_createInstance, or has been freed",
          static_cast<void*>(object));
  // The cookie is erased, since the next object at this address may have no header.
  const uint64_t marks = header->marks.load(std::memory_order_relaxed);
  if ((marks & Header::kInSlab) != 0) return free_in_slab(header, marks);
  *reinterpret_cast<volatile uint64_t*>(&header->marks) = 0;
  char* start = reinterpret_cast<char*>(header) - (marks & Header::kPaddingBits);
  object_will_be_freed(object);
  if ((marks & Header::kPaddingBits) != 0) std::free(*reinterpret_cast<void**>(start));
  std::free(start);
}

// Null unless the object has a header, and nothing but its memory to give up.
Header* header_if_plain(id object) {
  if (class_of(object)->has(kDestructs | kHidden | kSideHeaders)) return nullptr;
  Header* header = header_in_front(object);
  return header != nullptr && (header->marks.load() & (kHasAssociations | kWeaklyReferenced)) == 0 ? header
                                                                                                   : nullptr;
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

__attribute__((noinline)) void destruct_and_free(id object) {
  destruct(object, class_of(object));
  drop_side_data(object);
  free_memory(object);
}

// Superclass first. If a constructor throws, the parts already made are destroyed and `undo` is called.
__attribute__((noinline)) void construct(id object, Class cls, void (*undo)(id)) {
  constexpr size_t kUsualDepth = 16;
  alignas(Found) std::array<std::byte, kUsualDepth * sizeof(Found)> buffer;
  std::pmr::monotonic_buffer_resource memory{buffer.data(), buffer.size()};
  std::pmr::vector<Found> constructors{&memory};
  constructors.reserve(kUsualDepth);
  for (; cls != nullptr && cls->has(kConstructs); cls = constructors.back().owner->parent()) {
    const Found found = search(cls, *known(Known::kCxxConstruct), ReadSection{});
    if (found.method == nullptr) break;  // another thread has changed the superclass
    constructors.push_back(found);
  }
  try {
    for (; !constructors.empty(); constructors.pop_back()) call(constructors.back().method, object);
  } catch (...) {
    destruct(object, constructors.back().owner->parent());
    undo(object);
    throw;
  }
}

size_t size_of_instances(Class cls) { return std::max<size_t>(cls->instance_size, sizeof(Class)); }

// An instance whose ivars are all zero.
__attribute__((always_inline)) inline id allocate_instance(Class cls, size_t extra_bytes) {
  id object = allocate(cls, size_of_instances(cls) + extra_bytes);
  if (object == nullptr) return nullptr;
  // A program may have freed an instance at this address without calling objc_destructInstance().
  if (cls->has(kSideHeaders) && may_follow_header(object)) [[unlikely]]
    remove_side_header(object);
  object->isa = cls;
  count_created(cls);
  return object;
}

// How many of the `wanted` bytes behind the object's ivars are there to be read.
size_t readable_extra_bytes(id object, size_t wanted) {
  const size_t size = size_of_instances(class_of(object));
  Header* header = side_header(object) == nullptr ? header_in_front(object) : nullptr;
  // The size of another's memory is unknown. Callers that have no extra bytes pass zero, or the whole size.
  if (header == nullptr) return wanted == size ? 0 : wanted;
  const uint64_t marks = header->marks.load(std::memory_order_relaxed);
  if ((marks & Header::kInSlab) != 0)
    return std::min(wanted, (Slab::of(header).units - 1) * sizeof(Header) - size);
  const size_t in_front = sizeof(Header) + (marks & Header::kPaddingBits);
  return std::min(wanted, malloc_usable_size(reinterpret_cast<char*>(object) - in_front) - in_front - size);
}

// After the bytes have been copied, gives the copy references of its own.
void copy_references(id from, id to) {
  for (Class cls = class_of(to); cls != nullptr; cls = cls->parent()) {
    for (const objc_ivar& ivar : ivars_of(cls)) {
      const auto words_in = [&ivar](id object) {
        return reinterpret_cast<id*>(reinterpret_cast<char*>(object) + *ivar.offset);
      };
      // An array has the ownership of its elements.
      for (size_t i = 0; i < ivar.size / sizeof(id); ++i) {
        if (ivar.ownership() == objc_ivar::Ownership::kStrong) objc_retain(words_in(to)[i]);
        if (ivar.ownership() == objc_ivar::Ownership::kWeak)
          objc_copyWeak(words_in(to) + i, words_in(from) + i);
      }
    }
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
  id object = allocate_instance(cls, extra_bytes);
  if (object != nullptr && cls->has(kConstructs)) construct(object, cls, free_memory);
  return object;
}

id objc_constructInstance(Class cls, void* bytes) {
  id object = static_cast<id>(bytes);
  if (cls == nullptr || object == nullptr || tag_of(object) != 0) return nullptr;
  set_up(cls);
  cls->set(kSideHeaders);
  add_side_header(object);
  object->isa = cls;
  if (cls->has(kConstructs)) construct(object, cls, [](id failed) { remove_side_header(failed); });
  count_created(cls);
  return object;
}

void* objc_destructInstance(id object) {
  if (object == nullptr || tag_of(object) != 0) return object;
  destruct(object, class_of(object));
  drop_side_data(object);
  if (class_of(object)->has(kSideHeaders) && remove_side_header(object)) count_destroyed(class_of(object));
  return object;
}

id object_copy(id object, size_t extra_bytes) {
  if (object == nullptr || tag_of(object) != 0 || object_isClass(object) != NO) return object;
  if (extra_bytes > PTRDIFF_MAX) return nullptr;
  Class cls = object_getClass(object);
  set_up(cls);
  id copy = allocate_instance(cls, extra_bytes);
  if (copy == nullptr) return nullptr;
  const size_t bytes = size_of_instances(cls) + readable_extra_bytes(object, extra_bytes);
  std::memcpy(copy + 1, object + 1, bytes - sizeof(Class));
  copy_references(object, copy);
  return copy;
}

id object_dispose(id object) {
  if (object == nullptr || tag_of(object) != 0) return nullptr;
  Header* header = header_if_plain(object);
  if (header == nullptr) {
    destruct_and_free(object);
  } else if (const uint64_t marks = header->marks.load(std::memory_order_relaxed); marks & Header::kInSlab) {
    count_destroyed(class_of(object));
    free_in_slab(header, marks);
  } else {
    free_memory(object);
  }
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
