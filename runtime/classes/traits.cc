#include "classes/traits.h"

#include "base/immortal.h"
#include "base/pointer_map.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

constexpr uint32_t kTraits =
    kHasDealloc | kRuntimeCounts | kPlainAutorelease | kPlainAlloc | kPlainInit | kConstructs | kDestructs;

// A root class with no -retain at all leaves the counting to the runtime.
constexpr uint32_t kTraitsAboveRoot = kRuntimeCounts | kPlainAutorelease;

// Only methods that decide traits. One that is freed stays, which can cost its successor a fast path, no
// more.
constinit Immortal<PointerMap<bool>> swizzled IMPEL_GUARDED_BY(classes_lock());

constexpr uint32_t bit(Known name) { return 1U << static_cast<uint32_t>(name); }

struct OwnMethods {
  uint32_t present = 0;
  uint32_t replaced = 0;  // by a category or a swizzle, so a marker beside the original does not vouch for it
  Method destructor = nullptr;

  [[nodiscard]] bool has(Known name) const { return (present & bit(name)) != 0; }

  // Whether the runtime may still do the work of `methods` itself.
  [[nodiscard]] bool plain(uint32_t methods, bool marked, bool inherited) const {
    return marked ? (replaced & methods) == 0 : inherited && (present & methods) == 0;
  }
};

OwnMethods own_methods(Class cls) IMPEL_REQUIRES(classes_lock()) {
  OwnMethods own;
  for (MethodList* list = cls->methods.load(std::memory_order_relaxed); list != nullptr; list = list->next) {
    for (objc_method& method : list->items()) {
      if (!decides_traits(method.key)) continue;
      const Known name{method.key};
      if (own.has(name) || swizzled->find(&method) != nullptr) own.replaced |= bit(name);
      if (name == Known::kCxxDestruct && own.destructor == nullptr) own.destructor = &method;
      own.present |= bit(name);
    }
  }
  return own;
}

uint32_t instance_traits(Class cls, const OwnMethods& own, uint32_t inherited)
    IMPEL_REQUIRES(classes_lock()) {
  using enum Known;
  const bool compliant = own.has(kArcCompliantRetainRelease);
  const bool trivial = !cls->has(kHidden) && own_methods(cls->isa).has(kTrivialAllocInit);
  uint32_t traits = inherited & (kHasDealloc | kConstructs | kDestructs);
  if (own.has(kDealloc)) traits |= kHasDealloc;
  if (own.has(kCxxConstruct)) traits |= kConstructs;
  if (own.has(kCxxDestruct)) traits |= kDestructs;
  if (own.plain(bit(kRetain) | bit(kRelease), compliant, inherited & kRuntimeCounts))
    traits |= kRuntimeCounts;
  if (own.plain(bit(kAutorelease), compliant, inherited & kPlainAutorelease)) traits |= kPlainAutorelease;
  if (own.plain(bit(kInit), trivial, inherited & kPlainInit)) traits |= kPlainInit;
  return traits;
}

}  // namespace

void derive_traits(Class cls) {
  Class parent = cls->parent();
  const uint32_t inherited =
      parent != nullptr ? parent->info.load(std::memory_order_relaxed) : kTraitsAboveRoot;
  const OwnMethods own = own_methods(cls);
  uint32_t traits = 0;
  if (cls->has(kMeta)) {
    const uint32_t allocators = bit(Known::kAlloc) | bit(Known::kAllocWithZone);
    if (own.plain(allocators, own.has(Known::kTrivialAllocInit), inherited & kPlainAlloc))
      traits = kPlainAlloc;
  } else {
    traits = instance_traits(cls, own, inherited);
    std::atomic_ref{cls->destructor}.store(own.destructor, std::memory_order_release);
  }
  // One step, so that a trait that stays is never seen missing.
  const uint32_t flipped = (cls->info.load(std::memory_order_relaxed) ^ traits) & kTraits;
  cls->info.fetch_xor(flipped, std::memory_order_release);
}

void rederive_traits(Class cls) {
  if (!cls->has(kSetUp)) return;
  cls = instance_side(cls);
  for (Class top : {cls, cls->isa}) {
    for (Class each = top; each != nullptr; each = next_in_subtree(top, each)) derive_traits(each);
  }
}

void note_swizzled(Method method) {
  if (!decides_traits(method->key) || std::exchange((*swizzled)[method], true)) return;
  for (Class cls : registered_classes()) {
    if (cls->parent() == nullptr) rederive_traits(cls);
  }
}

}  // namespace impel
