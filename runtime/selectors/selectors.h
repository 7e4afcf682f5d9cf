// The registry of selector names. Records are never freed. Only adding one takes a lock.
// A name has one untyped record here, whose index is its key, and one typed record for each encoding seen.
// Each compiled image has further records of its own, with the same keys.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <string_view>
#include <vector>

#include "abi/layout.h"
#include "base/pool.h"

namespace impel {

// The selectors that the runtime itself looks for or sends. They are registered first, so these are their
// keys.
enum class Known : uint32_t {
  kRetain = 1,
  kRelease,
  kAutorelease,
  kAlloc,
  kAllocWithZone,
  kInit,
  kCxxConstruct,
  kCxxDestruct,
  kArcCompliantRetainRelease,
  kTrivialAllocInit,
  kResolveInstanceMethod,
  kResolveClassMethod,
  kDealloc,
  kLastTrait = kDealloc,  // those up to here decide a class's traits
  kCopy,
  kCopyWithZone,
  kRetainWeakReference,
  kLoad,
  kInitialize,
  kForwardingTargetForSelector,
  kDoesNotRecognizeSelector,
  kForward,
  kDoesNotRecognize,
  kEnd,
};

// Records never move, so they lie in segments. Each later segment is as large as all those before it.
constexpr unsigned kFirstSegmentBits = 14;
// Two bits of a key are marks: see MethodKey.
constexpr unsigned kKeyBits = 30;
#pragma GCC visibility push(hidden)
extern std::array<objc_selector, size_t{1} << kFirstSegmentBits> first_selectors;
// The last is always null.
extern std::array<std::atomic<SEL>, kKeyBits - kFirstSegmentBits + 1> later_selectors;
#pragma GCC visibility pop

// Set before a selector is first handed out whose result comes on the x87 stack. Few programs have one.
inline constinit std::atomic<bool> some_result_is_x87{false};

void start_selectors();

// The same on every machine. Classes, protocols and their members are found by it too.
uint32_t hash_name(std::string_view text);

inline SEL untyped_selector(uint32_t key) {
  if (key < first_selectors.size()) return &first_selectors[key];
  const unsigned bits = std::bit_width(key) - 1;
  // Whoever has the key has seen its segment.
  return later_selectors[bits - kFirstSegmentBits].load(std::memory_order_relaxed) + (key - (1U << bits));
}
inline SEL known(Known name) { return untyped_selector(static_cast<uint32_t>(name)); }
inline bool decides_traits(uint32_t key) { return key <= static_cast<uint32_t>(Known::kLastTrait); }

// An untyped record in the registry keeps its name where others keep their types.
inline const char* selector_name(const objc_selector* selector) {
  return untyped_selector(selector->key)->types;
}
inline const char* selector_types(const objc_selector* selector) {
  return selector == untyped_selector(selector->key) ? nullptr : selector->types;
}

// Whether the address lies among the registry's records.
inline bool is_in_registry(const void* address) {
  const auto is_among = [address](const objc_selector* first, size_t count) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(first) < count * sizeof *first;
  };
  if (is_among(first_selectors.data(), first_selectors.size())) return true;
  for (size_t segment = 0; SEL first = later_selectors[segment].load(std::memory_order_relaxed); ++segment) {
    if (is_among(first, first_selectors.size() << segment)) return true;
  }
  return false;
}

// These copy their strings. `types` may be null. The first is called with no lock held.
SEL register_selector(const char* name);
SEL register_typed_selector(const objc_selector* name, const char* types);

// Gives an image's records their keys, and uses their strings in place.
void load_selectors(std::span<objc_selector> records);

// The registry's record for a compiled name and its types, which may be null. Uses the strings in place.
SEL load_selector(const char* name, const char* types);

// Oldest first. Empty if the name is unknown. The first takes no lock and does not call malloc.
PoolVector<SEL> typed_selectors_like(const objc_selector& name);
std::vector<SEL> typed_selectors(const char* name);

}  // namespace impel
