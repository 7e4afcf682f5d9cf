// The registry of selector names. Records are never freed. Only adding one takes a lock.
// A name has one untyped record here, whose index is its key, and one typed record for each encoding seen.
// Each compiled image has further records of its own, with the same keys.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "abi/layout.h"
#include "base/region.h"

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
  kEnd,
};

extern Region selector_records;

// Set before a selector is first handed out whose result comes on the x87 stack. Few programs have one.
inline constinit std::atomic<bool> some_result_is_x87{false};

void start_selectors();

// The same on every machine. Classes, protocols and their members are found by it too.
uint32_t hash_name(std::string_view text);

inline SEL untyped_selector(uint32_t key) { return reinterpret_cast<SEL>(selector_records.base()) + key; }
inline SEL known(Known name) { return untyped_selector(static_cast<uint32_t>(name)); }
inline bool decides_traits(uint32_t key) { return key <= static_cast<uint32_t>(Known::kLastTrait); }

// An untyped record in the registry keeps its name where others keep their types.
inline const char* selector_name(const objc_selector* selector) {
  return untyped_selector(selector->key)->types;
}
inline const char* selector_types(const objc_selector* selector) {
  return selector == untyped_selector(selector->key) ? nullptr : selector->types;
}

// These copy their strings. `types` may be null. The first is called with no lock held.
SEL register_selector(const char* name);
SEL register_typed_selector(const objc_selector* name, const char* types);

// Gives an image's records their keys, and uses their strings in place.
void load_selectors(std::span<objc_selector> records);

// The registry's record for a compiled name and its types, which may be null. Uses the strings in place.
SEL load_selector(const char* name, const char* types);

// Oldest first. Empty if the name is unknown.
std::vector<SEL> typed_selectors(const char* name);

}  // namespace impel
