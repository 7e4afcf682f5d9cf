// A class's ivars are fixed once it is set up and registered, so reading them takes no lock.
#include <objc/encoding.h>
#include <objc/objc-arc.h>

#include <cstring>

#include "abi/object.h"
#include "base/copy_list.h"
#include "classes/hierarchy.h"
#include "classes/members.h"
#include "classes/setup.h"

using namespace impel;

namespace {

using Ownership = objc_ivar::Ownership;

// Offsets have 31 bits.
constexpr uint8_t kMostLog2Alignment = 30;
constexpr size_t kMostInstanceSize = INT32_MAX - alignof(Class);

std::span<objc_ivar> own_ivars(Class cls) {
  if (cls == nullptr) return {};
  set_up(cls);
  return ivars_of(cls);
}

// Null if there is nothing to read or write.
id* ivar_address(id object, Ivar ivar) {
  if (object == nullptr || ivar == nullptr || tag_of(object) != 0) return nullptr;
  return reinterpret_cast<id*>(reinterpret_cast<char*>(object) + *ivar->offset);
}

// These do not fit in a pointer's place, so the functions that take an ivar's name pass them by address.
bool is_aggregate(Ivar ivar) {
  return ivar != nullptr && *ivar->type != '\0' && std::strchr("{([", *ivar->type);
}

// `if_unknown` applies to an object ivar that was compiled without ARC, or added at run time.
void set_ivar(id object, Ivar ivar, id value, Ownership if_unknown) {
  id* address = ivar_address(object, ivar);
  if (address == nullptr) return;
  Ownership ownership = ivar->ownership();
  if (ownership == Ownership::kNone && *objc_skip_type_qualifiers(ivar->type) == _C_ID)
    ownership = if_unknown;
  if (ownership == Ownership::kWeak) {
    objc_storeWeak(address, value);
  } else if (ownership == Ownership::kStrong) {
    objc_storeStrong(address, value);
  } else {
    std::memcpy(address, &value, std::min<size_t>(ivar->size, sizeof value));
  }
}

Ivar set_ivar_named(id object, const char* name, void* value, Ownership if_unknown) {
  Ivar ivar = class_getInstanceVariable(object_getClass(object), name);
  if (!is_aggregate(ivar)) {
    set_ivar(object, ivar, static_cast<id>(value), if_unknown);
  } else if (value != nullptr) {
    std::memmove(ivar_address(object, ivar), value, ivar->size);
  }
  return ivar;
}

}  // namespace

BOOL class_addIvar(Class cls, const char* name, size_t size, uint8_t log2_alignment, const char* types) {
  if (cls == nullptr || name == nullptr || log2_alignment > kMostLog2Alignment) return NO;
  Guard guard{classes_lock()};
  if (!cls->has(kAllocated) || cls->has(kRegistered | kMeta | kHidden)) return NO;
  // A subclass's ivars would be in the way. A root class's metaclass is its subclass, and has none.
  if (has_subclasses(cls) && cls->subclasses->size() > (cls->parent() == nullptr ? 1 : 0)) return NO;
  const std::span<objc_ivar> ivars = own_ivars(cls);
  if (find_own_ivar(cls, name) != nullptr) return NO;

  const size_t alignment = size_t{1} << log2_alignment;
  const size_t end = ivars.empty() ? cls->instance_size : *ivars.back().offset + ivars.back().size;
  const size_t offset = (end + alignment - 1) & ~(alignment - 1);
  if (size > kMostInstanceSize || offset + size > kMostInstanceSize) return NO;

  auto short_offset = static_cast<int32_t>(offset);
  add_ivar(cls, {.name = name,
                 .type = types != nullptr ? types : "",
                 .offset = &short_offset,
                 .size = static_cast<uint32_t>(size),
                 .flags = uint32_t{log2_alignment} << objc_ivar::kAlignmentShift});
  cls->instance_size = (offset + size + alignof(Class) - 1) & ~(alignof(Class) - 1);
  require_alignment(cls, alignment);
  return YES;
}

Ivar class_getInstanceVariable(Class cls, const char* name) {
  for (; cls != nullptr && name != nullptr; cls = cls->parent()) {
    set_up(cls);
    if (Ivar ivar = find_own_ivar(cls, name)) return ivar;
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
  id* address = ivar_address(object, ivar);
  if (address == nullptr) return nullptr;
  if (ivar->ownership() == Ownership::kWeak) return objc_loadWeak(address);
  // Programs read small scalars this way too.
  id value = nullptr;
  std::memcpy(&value, address, std::min<size_t>(ivar->size, sizeof value));
  return value;
}

void object_setIvar(id object, Ivar ivar, id value) { set_ivar(object, ivar, value, Ownership::kUnsafe); }

void object_setIvarWithStrongDefault(id object, Ivar ivar, id value) {
  set_ivar(object, ivar, value, Ownership::kStrong);
}

Ivar object_getInstanceVariable(id object, const char* name, void** value) {
  Ivar ivar = class_getInstanceVariable(object_getClass(object), name);
  if (value != nullptr)
    *value =
        is_aggregate(ivar) ? static_cast<void*>(ivar_address(object, ivar)) : object_getIvar(object, ivar);
  return ivar;
}

Ivar object_setInstanceVariable(id object, const char* name, void* value) {
  return set_ivar_named(object, name, value, Ownership::kUnsafe);
}

Ivar object_setInstanceVariableWithStrongDefault(id object, const char* name, void* value) {
  return set_ivar_named(object, name, value, Ownership::kStrong);
}

const uint8_t* class_getIvarLayout(Class) { return nullptr; }
const uint8_t* class_getWeakIvarLayout(Class) { return nullptr; }
void class_setIvarLayout(Class, const uint8_t*) {}
void class_setWeakIvarLayout(Class, const uint8_t*) {}
