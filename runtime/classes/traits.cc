#include "classes/traits.h"

#include <algorithm>
#include <array>

#include "abi/rules.h"
#include "base/immortal.h"
#include "base/pointer_map.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/search.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

constexpr uint32_t kTraits = kHasDealloc | kRuntimeCounts | kPlainAutorelease | kPlainAlloc | kPlainInit |
                             kConstructs | kDestructs | kNoResolver;

constexpr uint32_t kCountingTraits = kRuntimeCounts | kPlainAutorelease;
constexpr uint32_t kPossibleTraits = rules::kCountsReferences ? kTraits : kTraits & ~kCountingTraits;
// A root class with no -retain at all leaves the counting to the runtime.
constexpr uint32_t kTraitsAboveRoot = kNoResolver | kCountingTraits;

// The methods that decide traits and have been swizzled. An entry stays when its class is disposed of. If a
// new method gets the same address, its class merely sends a message that it could have skipped.
constinit Immortal<PointerMap<bool>> swizzled IMPEL_GUARDED_BY(classes_lock());

constexpr uint32_t bit(Known name) { return 1U << static_cast<uint32_t>(name); }

struct OwnMethods {
  uint32_t present = 0;
  uint32_t replaced = 0;  // by a category or a swizzle
  Method destructor = nullptr;

  [[nodiscard]] bool has(Known name) const { return (present & bit(name)) != 0; }
  [[nodiscard]] bool has_resolver() const {
    return has(Known::kResolveInstanceMethod) || has(Known::kResolveClassMethod);
  }

  // Whether the runtime may do the work of `methods` itself. A class can promise that its own versions do
  // nothing special, by having a marker method such as -_ARCCompliantRetainRelease. That promise does not
  // cover a version that was put in later. A class with no marker keeps its superclass's shortcut unless it
  // overrides.
  [[nodiscard]] bool plain(uint32_t methods, bool marked, bool inherited) const {
    return marked ? (replaced & methods) == 0 : inherited && (present & methods) == 0;
  }
};

OwnMethods own_methods(Class cls) IMPEL_REQUIRES(classes_lock()) {
  OwnMethods own;
  for (MethodList* list = cls->methods.load(std::memory_order_relaxed); list != nullptr; list = list->next) {
    for (objc_method& method : list->items()) {
      if (!decides_traits(method.key)) continue;
      const Known name{uint32_t{method.key}};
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
  const OwnMethods class_side = cls->has(kHidden) ? OwnMethods{} : own_methods(cls->isa);
  const bool trivial = class_side.has(kTrivialAllocInit);
  uint32_t traits = inherited & (kHasDealloc | kConstructs | kDestructs);
  // A root's instance methods answer class messages too.
  if (!own.has_resolver() && !class_side.has_resolver()) traits |= inherited & kNoResolver;
  if (own.has(kDealloc)) traits |= kHasDealloc;
  if (own.has(kCxxConstruct)) traits |= kConstructs;
  if (own.has(kCxxDestruct)) traits |= kDestructs;
  if (own.plain(bit(kRetain) | bit(kRelease), compliant, inherited & kRuntimeCounts))
    traits |= kRuntimeCounts;
  if (own.plain(bit(kAutorelease), compliant, inherited & kPlainAutorelease)) traits |= kPlainAutorelease;
  if (own.plain(bit(kInit), trivial, inherited & kPlainInit)) traits |= kPlainInit;
  return traits;
}

uint32_t traits_of(Class cls, const OwnMethods& own) IMPEL_REQUIRES(classes_lock()) {
  Class parent = cls->parent();
  uint32_t inherited = parent != nullptr ? parent->info.load(std::memory_order_relaxed) : kTraitsAboveRoot;
  if (!cls->has(kMeta)) return instance_traits(cls, own, inherited) & kPossibleTraits;
  if (Class lender = lender_of(cls)) inherited &= lender->info.load(std::memory_order_relaxed);
  const uint32_t allocators = bit(Known::kAlloc) | bit(Known::kAllocWithZone);
  uint32_t traits = own.has_resolver() ? 0 : inherited & kNoResolver;
  if (own.plain(allocators, own.has(Known::kTrivialAllocInit), inherited & kPlainAlloc))
    traits |= kPlainAlloc;
  return traits;
}

struct Shortcut {
  ClassFlag trait;
  std::array<Known, 2> messages;  // what the runtime sends to a class that lacks the trait
};

constexpr std::array<Shortcut, 4> kShortcuts{{
    {kRuntimeCounts, {Known::kRetain, Known::kRelease}},
    {kPlainAutorelease, {Known::kAutorelease, Known::kAutorelease}},
    {kPlainAlloc, {Known::kAlloc, Known::kAllocWithZone}},
    {kPlainInit, {Known::kInit, Known::kInit}},
}};

// A shortcut must stay until the publication if the class cannot yet answer the messages that replace it.
void withdraw_own_shortcuts(Class cls) IMPEL_REQUIRES(classes_lock()) {
  const uint32_t ending = cls->info.load(std::memory_order_relaxed) & ~traits_of(cls, own_methods(cls));
  const auto answers = [cls](Known name) {
    return search(cls, *known(name), ReadSection{}).method != nullptr;
  };
  cls->info.fetch_and(~(ending & kNoResolver), std::memory_order_release);
  for (const Shortcut& shortcut : kShortcuts) {
    if ((ending & shortcut.trait) != 0 && std::ranges::all_of(shortcut.messages, answers))
      cls->info.fetch_and(~shortcut.trait, std::memory_order_release);
  }
}

// Superclasses come before their subclasses.
void for_each_inheritor(Class cls, void (*visit)(Class)) IMPEL_REQUIRES(classes_lock()) {
  if (!cls->has(kSetUp)) return;
  cls = instance_side(cls);
  for (Class top : {cls, cls->isa}) {
    for (Class each = top; each != nullptr; each = next_in_subtree(top, each)) visit(each);
  }
}

}  // namespace

void derive_traits(Class cls) {
  const OwnMethods own = own_methods(cls);
  if (!cls->has(kMeta)) std::atomic_ref{cls->destructor}.store(own.destructor, std::memory_order_release);
  // One step, so that a trait that stays is never seen missing.
  const uint32_t flipped = (cls->info.load(std::memory_order_relaxed) ^ traits_of(cls, own)) & kTraits;
  cls->info.fetch_xor(flipped, std::memory_order_release);
}

void rederive_traits(Class cls) { for_each_inheritor(cls, derive_traits); }

void withdraw_shortcuts(Class cls) { for_each_inheritor(cls, withdraw_own_shortcuts); }

void note_swizzled(Method method) {
  if (!decides_traits(method->key) || std::exchange((*swizzled)[method], true)) return;
  for (Class cls : registered_classes()) {
    if (cls->parent() == nullptr) rederive_traits(cls);
  }
}

}  // namespace impel
