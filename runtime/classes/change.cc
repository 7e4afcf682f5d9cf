#include "classes/change.h"

#include <algorithm>

#include "abi/object.h"
#include "base/faults.h"
#include "cache/cache.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/traits.h"
#include "classes/version.h"
#include "profile/addresses.h"
#include "selectors/selectors.h"

alignas(impel::kCacheLine) volatile uint64_t objc_method_cache_version = impel::kFirstVersion;

namespace impel {

constinit std::atomic<Invalidation> invalidation{Invalidation::kSelective};

namespace {

void flush_subtree(Class top) IMPEL_REQUIRES(classes_lock()) {
  for (Class cls = top; cls != nullptr; cls = next_in_subtree(top, cls)) flush_cache(cls, next_version());
}

void invalidate(Class top, std::span<const objc_method> methods) IMPEL_REQUIRES(classes_lock()) {
  if (has_fault(Fault::kSubclassesNotInvalidated)) return remove_from_cache(top, methods, next_version());
  if (invalidation.load(std::memory_order_relaxed) == Invalidation::kFlush) return flush_subtree(top);
  for (Class cls = top; cls != nullptr; cls = next_in_subtree(top, cls)) {
    remove_from_cache(cls, methods, next_version());
  }
}

// A send to the class may be reading it.
void set_isa(Class cls, Class isa) { isa_of(cls->as_object()).store(isa, std::memory_order_release); }

// Returns whether the list affects traits.
bool stage(Class cls, MethodList* list) IMPEL_REQUIRES(classes_lock()) {
  if (list == nullptr || list->count == 0) return false;
  for (objc_method& method : list->items()) method.prepare();
  if (is_profiled()) note_methods(cls, *list);
  list->version = next_version();
  list->next = cls->methods.load(std::memory_order_relaxed);
  // Pairs with the load in find_own_method(): the list is whole before it is reachable.
  cls->methods.store(list, std::memory_order_release);
  invalidate(cls, list->items());
  if (lender_of(cls->isa) == cls) invalidate(cls->isa, list->items());
  return std::ranges::any_of(list->items(), decides_traits, &objc_method::key);
}

}  // namespace

void add_method_lists(Class cls, MethodList* own, MethodList* metaclass) {
  bool affects_traits = stage(cls, own);
  if (has_fault(Fault::kCategoryInPieces)) publish_version();
  widen(Window::kPublish);
  affects_traits |= stage(cls->isa, metaclass);
  if (affects_traits) withdraw_shortcuts(cls);
  publish_version();
  if (affects_traits) rederive_traits(cls);
}

void change_superclass(Class cls, Class superclass) {
  // A hidden class has no metaclass of its own.
  const bool paired = !cls->has(kHidden);
  const auto move = [](Class child, Class parent) IMPEL_REQUIRES(classes_lock()) {
    flush_subtree(child);
    leave_tree(child);
    child->superclass.store(parent, std::memory_order_release);
    join_tree(child);
  };
  move(cls, superclass);
  if (paired) {
    move(cls->isa, superclass->isa);
    // The root may be another now.
    for (Class meta = cls->isa; meta != nullptr; meta = next_in_subtree(cls->isa, meta)) {
      if (meta->isa != superclass->isa->isa) set_isa(meta, superclass->isa->isa);
    }
  } else {
    // The hidden classes of the object's clones inherit from this one, and borrow the same metaclass.
    for (Class each = cls; each != nullptr; each = next_in_subtree(cls, each)) set_isa(each, superclass->isa);
  }
  publish_version();
  rederive_traits(cls);
}

void flush_all_caches() {
  for (Class cls : registered_classes()) {
    if (cls->parent() == nullptr) flush_subtree(cls);
  }
  publish_version();
}

}  // namespace impel
