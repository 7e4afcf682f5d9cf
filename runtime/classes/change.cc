#include "classes/change.h"

#include <algorithm>

#include "base/faults.h"
#include "cache/cache.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/traits.h"
#include "classes/version.h"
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

// Returns whether the list affects traits.
bool stage(Class cls, MethodList* list) IMPEL_REQUIRES(classes_lock()) {
  if (list == nullptr || list->count == 0) return false;
  for (objc_method& method : list->items()) method.prepare();
  list->version = next_version();
  list->next = cls->methods.load(std::memory_order_relaxed);
  // Pairs with the load in find_own_method(): the list is whole before it is reachable.
  cls->methods.store(list, std::memory_order_release);
  invalidate(cls, list->items());
  return std::ranges::any_of(list->items(), decides_traits, &objc_method::key);
}

}  // namespace

void add_method_lists(Class cls, MethodList* own, MethodList* metaclass) {
  bool affects_traits = stage(cls, own);
  if (has_fault(Fault::kCategoryInPieces)) publish_version();
  widen(Window::kPublish);
  affects_traits |= stage(cls->isa, metaclass);
  publish_version();
  if (affects_traits) rederive_traits(cls);
}

IMP swizzle(Method method, IMP imp) {
  IMP old = method->imp.exchange(imp, std::memory_order_acq_rel);
  note_swizzled(method);
  publish_version();  // for callers that keep implementations
  return old;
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
      if (meta->isa != superclass->isa->isa) meta->isa = superclass->isa->isa;
    }
  } else {
    cls->isa = superclass->isa;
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

using namespace impel;

IMP method_setImplementation(Method method, IMP implementation) {
  if (method == nullptr || implementation == nullptr) return nullptr;
  Guard guard{classes_lock()};
  return swizzle(method, implementation);
}

void method_exchangeImplementations(Method first, Method second) {
  if (first == nullptr || second == nullptr) return;
  Guard guard{classes_lock()};
  swizzle(second, swizzle(first, implementation_of(second)));
}
