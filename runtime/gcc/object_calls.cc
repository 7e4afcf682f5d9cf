// Objects and memory. GCC's runtime keeps nothing in front of an object and calls no C++ constructor, so an
// instance is a plain block from malloc. A Foundation allocates and counts its own.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "abi/object.h"
#include "base/fatal.h"
#include "profile/events.h"

using namespace impel;

namespace {

void* checked(void* block, bool may_be_null) {
  if (block == nullptr && !may_be_null) fatal("out of memory");
  return block;
}

}  // namespace

IMPEL_API void* objc_malloc(size_t bytes) { return checked(std::malloc(bytes), bytes == 0); }

IMPEL_API void* objc_atomic_malloc(size_t bytes) { return objc_malloc(bytes); }

IMPEL_API void* objc_realloc(void* block, size_t bytes) {
  return checked(std::realloc(block, bytes), bytes == 0);
}

IMPEL_API void* objc_calloc(size_t count, size_t bytes) {
  return checked(std::calloc(count, bytes), count == 0 || bytes == 0);
}

IMPEL_API void objc_free(void* block) { std::free(block); }

id class_createInstance(Class cls, size_t extra_bytes) {
  if (cls == nullptr || cls->has(kMeta) || extra_bytes > PTRDIFF_MAX) return nullptr;
  const size_t bytes = std::max<size_t>(cls->instance_size, sizeof(Class)) + extra_bytes;
  id object = static_cast<id>(objc_calloc(1, bytes));
  object->isa = cls;
  count_created(cls);
  return object;
}

id object_copy(id object, size_t extra_bytes) {
  if (object == nullptr || object->isa->has(kMeta)) return nullptr;
  id copy = class_createInstance(object->isa, extra_bytes);
  if (copy != nullptr) std::memcpy(copy, object, object->isa->instance_size + extra_bytes);
  return copy;
}

id object_dispose(id object) {
  if (object == nullptr || object->isa->has(kMeta)) return nullptr;
  count_destroyed(object->isa);
  std::free(object);
  return nullptr;
}

// GNUstep Base calls this for every object that it allocates. The class is not sent +initialize.
Class object_setClass(id object, Class cls) {
  if (object == nullptr) return nullptr;
  Class old = isa_of(object).load(std::memory_order_relaxed);
  isa_of(object).store(cls, std::memory_order_release);
  count_new_class(object, old, cls);
  return old;
}

const char* object_getClassName(id object) { return object != nullptr ? class_getName(object->isa) : "Nil"; }

// Leaves `value` as it was if there is no such ivar.
Ivar object_getInstanceVariable(id object, const char* name, void** value) {
  Ivar ivar = class_getInstanceVariable(object_getClass(object), name);
  if (ivar != nullptr && value != nullptr) *value = object_getIvar(object, ivar);
  return ivar;
}

IMPEL_API void objc_copyPropertyStruct(void* to, const void* from, ptrdiff_t size, BOOL atomic, BOOL strong);

IMPEL_API void objc_copyStruct(void* to, const void* from, ptrdiff_t size, BOOL atomic, BOOL strong) {
  objc_copyPropertyStruct(to, from, size, atomic, strong);
}
