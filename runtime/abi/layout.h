// The structures that clang emits for -fobjc-runtime=gnustep-2.2, and what the runtime keeps in the words
// that the compiler leaves to it. Classes made through the C API have the same layout.
#pragma once

#include <objc/runtime.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "abi/offsets.h"

// Arrives as {name, types}. Loading replaces the name with the key and hash.
struct objc_selector {
  uint32_t hash;  // a fixed function of the name
  uint32_t key;   // the same in every record of one name; never 0
  const char* types;
};
static_assert(offsetof(objc_selector, hash) == IMPEL_SELECTOR_HASH);
static_assert(offsetof(objc_super, receiver) == IMPEL_SUPER_RECEIVER);
static_assert(offsetof(objc_super, super_class) == IMPEL_SUPER_CLASS);

namespace impel {

// A method's copy of its selector's key, with two marks. One is set while the method is being exchanged with
// another (classes/swizzle.cc), and one on a record that stands for no method (cache/absence.h). A send's
// probe compares the marks too, and so misses; C++ sees the key without them.
class MethodKey {
 public:
  MethodKey& operator=(uint32_t key) {
    word_.store(key, std::memory_order_relaxed);
    return *this;
  }
  operator uint32_t() const { return word_.load(std::memory_order_relaxed) & ~(kExchanging | kAbsence); }

  [[nodiscard]] bool is_absence() const { return (word_.load(std::memory_order_relaxed) & kAbsence) != 0; }
  void mark_as_absence() { word_.fetch_or(kAbsence, std::memory_order_relaxed); }

  // These pair with each other: whoever finds the bit cleared again sees the new implementation.
  [[nodiscard]] bool is_exchanging() const {
    return (word_.load(std::memory_order_acquire) & kExchanging) != 0;
  }
  void set_exchanging(bool on) { word_.store(*this | (on ? kExchanging : 0), std::memory_order_release); }

 private:
  static constexpr uint32_t kExchanging = 1U << 31;
  static constexpr uint32_t kAbsence = 1U << (IMPEL_ABSENCE_BIT - 32);

  std::atomic<uint32_t> word_;
};

}  // namespace impel

// The last word arrives as an extended type encoding, which no function returns; prepare() reuses it.
struct objc_method {
  std::atomic<IMP> imp;
  SEL selector;
  uint32_t hash;  // the selector's, so that a probe or a search need not visit it
  impel::MethodKey key;

  void prepare() {
    hash = selector->hash;
    key = selector->key;
  }
};
static_assert(sizeof(objc_method) == 24);
static_assert(offsetof(objc_method, imp) == IMPEL_METHOD_IMP);
static_assert(offsetof(objc_method, hash) == IMPEL_METHOD_HASH);

struct objc_ivar {
  enum class Ownership : uint32_t { kNone, kStrong, kWeak, kUnsafe };
  static constexpr uint32_t kAlignmentShift = 3;

  const char* name;
  const char* type;
  int32_t* offset;
  uint32_t size;
  uint32_t flags;

  [[nodiscard]] Ownership ownership() const { return Ownership{flags & 3}; }
  [[nodiscard]] size_t alignment() const { return size_t{1} << (flags >> kAlignmentShift & 63); }
};

struct objc_property {
  const char* name;
  const char* attributes;
  const char* type;
  SEL getter;
  SEL setter;
};

namespace impel {

// The items that follow a list's header.
template <typename Item, typename List>
std::span<Item> items_after(List* list) {
  return {reinterpret_cast<Item*>(list + 1), static_cast<size_t>(list->count)};
}

struct MethodList {
  MethodList* next;  // older
  int32_t count;
  // The change that added the list (classes/change.h). A class's own list keeps what the compiler wrote
  // here, the size of a method, which is below every change's version.
  uint64_t version;

  std::span<objc_method> items() { return items_after<objc_method>(this); }
};

struct IvarList {
  int32_t count;
  uint64_t item_size;

  std::span<objc_ivar> items() { return items_after<objc_ivar>(this); }
};

struct PropertyList {
  int32_t count;
  int32_t item_size;
  PropertyList* next;

  std::span<objc_property> items() { return items_after<objc_property>(this); }
};

struct ProtocolList {
  ProtocolList* next;
  uint64_t count;

  std::span<Protocol*> items() { return items_after<Protocol*>(this); }
};

// Bits of objc_class::info. The compiler knows kMeta and kInitialized.
enum ClassFlag : uint32_t {
  kMeta = 1U << 0,
  kLoaded = 1U << 1,      // its image has been through the loader, or it was made at run time
  kRegistered = 1U << 2,  // can be found by name, and takes no more ivars
  kSetUp = 1U << 3,       // has its size, its traits and its place in the subclass tree
  kAllocated = 1U << 4,   // made at run time, so it can be disposed of
  kHidden = 1U << 5,      // one object's private subclass
  kInitializeBegun = 1U << 6,
  kInitializeEnded = 1U << 7,
  kInitialized = 1U << 8,
  kImmortal = 1U << 9,  // instances are classes or static data, and are not counted
  kBlock = 1U << 10,    // instances are blocks
  // Traits, which follow from the methods (classes/traits.h).
  kHasDealloc = 1U << 11,
  kRuntimeCounts = 1U << 12,     // retain and release need no message
  kPlainAutorelease = 1U << 13,  // nor does autorelease
  kPlainAlloc = 1U << 14,        // on a metaclass: alloc needs no message
  kPlainInit = 1U << 15,
  kConstructs = 1U << 16,           // it or a superclass has .cxx_construct
  kDestructs = 1U << 17,            // it or a superclass has .cxx_destruct
  kNoResolver = IMPEL_NO_RESOLVER,  // there is no +resolveInstanceMethod: or +resolveClassMethod: to run
  // Not a trait: it was compiled for GCC's runtime, and arrived with its final size and offsets.
  kFixedLayout = 1U << 19,
  // Not a trait: +load is due for it or for a category that came with it (classes/initialize.h).
  kAwaitsLoad = 1U << 20,
  // Not a trait, and not inherited: some instances have no header in front (objects/side_header.h).
  kSideHeaders = 1U << 23,
};
// The top byte of objc_class::info holds log2 of the alignment that instances need.
constexpr unsigned kInstanceAlignmentShift = 24;

// Defined in classes/swizzle.cc.
IMP implementation_during_exchange(Method method);

inline IMP implementation_of(Method method) {
  if (method->key.is_exchanging()) [[unlikely]]
    return implementation_during_exchange(method);
  // Pairs with swizzle(): what a new implementation uses is written before it is called.
  return method->imp.load(std::memory_order_acquire);
}

using Slot = std::atomic<Method>;

// A selector's home slot lies (hash * multiplier >> IMPEL_HASH_SHIFT & mask) bytes into the table.
struct alignas(8) Hashing {
  // In the mask, above any bit that the shift leaves. See cache/table.h.
  static constexpr uint32_t kWatched = 1U << 31;

  uint32_t mask;
  uint32_t multiplier;
};

// What a growth policy knows of a class's cache. Guarded by the class's cache lock.
struct CacheState {
  uint32_t entries : 24;
  uint32_t times_full : 8;  // wraps
  uint32_t policy_memory;
};

class MethodIndex;

}  // namespace impel

struct objc_class {
  Class isa;
  std::atomic<Class> superclass;
  const char* name;
  int32_t version;
  std::atomic<uint32_t> misses;  // saturates
  std::atomic<uint32_t> info;
  uint32_t sibling_index;  // its place in the superclass's `subclasses`
  int64_t instance_size;   // arrives as minus the size of its own ivars
  impel::IvarList* ivars;
  std::atomic<impel::MethodList*> methods;  // newest first
  std::atomic<impel::Slot*> cache_slots;    // see cache/table.h
  std::atomic<impel::Hashing> cache_hashing;
  std::atomic<uint64_t> changed_in;  // the last change that reached it
  union {
    Method destructor;     // of a class: its own .cxx_destruct
    Class instance_class;  // of a metaclass
  };
  std::atomic<impel::MethodIndex*> method_index;
  impel::ProtocolList* protocols;
  impel::CacheState cache_state;
  std::vector<Class>* subclasses;  // those that are set up; null if there never were any
  impel::PropertyList* properties;

  // Acquire and release: a flag announces the fields that were written before it.
  [[nodiscard]] bool has(uint32_t flags) const { return (info.load(std::memory_order_acquire) & flags) != 0; }
  void set(uint32_t flags) { info.fetch_or(flags, std::memory_order_release); }
  [[nodiscard]] Class parent() const { return superclass.load(std::memory_order_acquire); }
  [[nodiscard]] id as_object() { return reinterpret_cast<id>(this); }
};
static_assert(sizeof(objc_class) == 17 * sizeof(void*));
static_assert(offsetof(objc_class, info) == IMPEL_CLASS_INFO);
static_assert(offsetof(objc_class, cache_slots) == IMPEL_CLASS_SLOTS);
static_assert(offsetof(objc_class, cache_hashing) + offsetof(impel::Hashing, mask) == IMPEL_CLASS_MASK);
static_assert(offsetof(objc_class, cache_hashing) + offsetof(impel::Hashing, multiplier) ==
              IMPEL_CLASS_MULTIPLIER);

struct objc_category {
  const char* name;
  const char* class_name;
  impel::MethodList* instance_methods;
  impel::MethodList* class_methods;
  impel::ProtocolList* protocols;
  impel::PropertyList* properties;
  impel::PropertyList* class_properties;
};
