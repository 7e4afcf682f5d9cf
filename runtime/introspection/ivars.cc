// A class's ivars are fixed once it is set up and registered, so reading them takes no lock.
#include <objc/objc-arc.h>

#include <bit>
#include <cstring>

#include "abi/object.h"
#include "base/copy_list.h"
#include "classes/hierarchy.h"
#include "classes/ivar_layout.h"
#include "classes/setup.h"
#include "classes/storage.h"

using namespace impel;

namespace {

// A page. Offsets have 31 bits.
constexpr uint8_t kMostLog2Alignment = 12;
constexpr size_t kMostInstanceSize = INT32_MAX - alignof(Class);

std::span<objc_ivar> own_ivars(Class cls) {
  if (cls == nullptr) return {};
  set_up(cls);
  return cls->ivars != nullptr ? cls->ivars->items() : std::span<objc_ivar>{};
}

Ivar find(std::span<objc_ivar> ivars, const char* name) {
  for (objc_ivar& ivar : ivars) {
    if (std::strcmp(ivar.name, name) == 0) return &ivar;
  }
  return nullptr;
}

// The list doubles. The old one stays, since a caller may hold an Ivar from it.
objc_ivar& append_ivar(Class cls) IMPEL_REQUIRES(classes_lock()) {
  const std::span<objc_ivar> old = own_ivars(cls);
  if (old.empty() || std::has_single_bit(old.size())) {
    cls->ivars = own_list<IvarList>(cls, std::max<size_t>(1, 2 * old.size()));
    *cls->ivars = {static_cast<int32_t>(old.size()), sizeof(objc_ivar)};
    std::ranges::copy(old, cls->ivars->items().begin());
  }
  ++cls->ivars->count;
  return cls->ivars->items().back();
}

// Null if there is nothing to read or write.
id* address_of(id object, Ivar ivar) {
  if (object == nullptr || ivar == nullptr || tag_of(object) != 0) return nullptr;
  return reinterpret_cast<id*>(reinterpret_cast<char*>(object) + *ivar->offset);
}

// These do not fit in a pointer's place, so the functions that take an ivar's name pass them by address.
bool is_aggregate(Ivar ivar) {
  return ivar != nullptr && *ivar->type != '\0' && std::strchr("{([", *ivar->type);
}

}  // namespace

BOOL class_addIvar(Class cls, const char* name, size_t size, uint8_t log2_alignment, const char* types) {
  if (cls == nullptr || name == nullptr || log2_alignment > kMostLog2Alignment) return NO;
  Guard guard{classes_lock()};
  if (!cls->has(kAllocated) || cls->has(kRegistered | kMeta | kHidden)) return NO;
  // A subclass's ivars would be in the way. A root class's metaclass is its subclass, and has none.
  if (has_subclasses(cls) && cls->subclasses->size() > (cls->parent() == nullptr ? 1 : 0)) return NO;
  const std::span<objc_ivar> ivars = own_ivars(cls);
  if (find(ivars, name) != nullptr) return NO;

  const size_t alignment = size_t{1} << log2_alignment;
  const size_t end = ivars.empty() ? cls->instance_size : *ivars.back().offset + ivars.back().size;
  const size_t offset = (end + alignment - 1) & ~(alignment - 1);
  if (size > kMostInstanceSize || offset + size > kMostInstanceSize) return NO;

  append_ivar(cls) = {
      .name = own_text(cls, name),
      .type = own_text(cls, types != nullptr ? types : ""),
      .offset = new (own(cls, sizeof(int32_t))) int32_t(offset),
      .size = static_cast<uint32_t>(size),
      .flags = uint32_t{log2_alignment} << objc_ivar::kAlignmentShift,
  };
  cls->instance_size = (offset + size + alignof(Class) - 1) & ~(alignof(Class) - 1);
  require_alignment(cls, alignment);
  return YES;
}

Ivar class_getInstanceVariable(Class cls, const char* name) {
  for (; cls != nullptr && name != nullptr; cls = cls->parent()) {
    if (Ivar ivar = find(own_ivars(cls), name)) return ivar;
  }
  return nullptr;
}

Ivar class_getClassVariable(Class cls, const char* name) {
  return cls != nullptr ? class_getInstanceVariable(cls->isa, name) : nullptr;
}

Ivar* class_copyIvarList(Class cls, unsigned* count) {
  std::vector<Ivar> ivars;
  for (objc_ivar& ivar : own_ivars(cls)) ivars.push_back(&ivar);
  return copy_list(ivars, count);
}

const char* ivar_getName(Ivar ivar) { return ivar != nullptr ? ivar->name : nullptr; }

const char* ivar_getTypeEncoding(Ivar ivar) { return ivar != nullptr ? ivar->type : nullptr; }

ptrdiff_t ivar_getOffset(Ivar ivar) { return ivar != nullptr ? *ivar->offset : 0; }

id object_getIvar(id object, Ivar ivar) {
  id* address = address_of(object, ivar);
  if (address == nullptr) return nullptr;
  if (ivar->ownership() == objc_ivar::Ownership::kWeak) return objc_loadWeak(address);
  // Programs read small scalars this way too.
  id value = nullptr;
  std::memcpy(&value, address, std::min<size_t>(ivar->size, sizeof value));
  return value;
}

void object_setIvar(id object, Ivar ivar, id value) {
  id* address = address_of(object, ivar);
  if (address == nullptr) return;
  if (ivar->ownership() == objc_ivar::Ownership::kWeak) {
    objc_storeWeak(address, value);
  } else if (ivar->ownership() == objc_ivar::Ownership::kStrong) {
    objc_storeStrong(address, value);
  } else {
    std::memcpy(address, &value, std::min<size_t>(ivar->size, sizeof value));
  }
}

Ivar object_getInstanceVariable(id object, const char* name, void** value) {
  Ivar ivar = class_getInstanceVariable(object_getClass(object), name);
  if (value != nullptr)
    *value = is_aggregate(ivar) ? static_cast<void*>(address_of(object, ivar)) : object_getIvar(object, ivar);
  return ivar;
}

Ivar object_setInstanceVariable(id object, const char* name, void* value) {
  Ivar ivar = class_getInstanceVariable(object_getClass(object), name);
  if (!is_aggregate(ivar)) {
    object_setIvar(object, ivar, static_cast<id>(value));
  } else if (value != nullptr) {
    std::memmove(address_of(object, ivar), value, ivar->size);
  }
  return ivar;
}

const uint8_t* class_getIvarLayout(Class) { return nullptr; }
const uint8_t* class_getWeakIvarLayout(Class) { return nullptr; }
void class_setIvarLayout(Class, const uint8_t*) {}
void class_setWeakIvarLayout(Class, const uint8_t*) {}
