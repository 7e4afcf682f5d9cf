// The tree of classes that are set up. Metaclasses are in it too: a root metaclass is a child of its class,
// or of Object (see abi/rules.h).
#pragma once

#include "abi/layout.h"
#include "abi/rules.h"
#include "base/locks.h"

namespace impel {

inline bool has_subclasses(Class cls) IMPEL_REQUIRES(classes_lock()) {
  return cls->subclasses != nullptr && !cls->subclasses->empty();
}

inline void join_tree(Class cls) IMPEL_REQUIRES(classes_lock()) {
  Class parent = cls->parent();
  if (parent == nullptr) return;
  if (parent->subclasses == nullptr) parent->subclasses = new std::vector<Class>;
  cls->sibling_index = parent->subclasses->size();
  parent->subclasses->push_back(cls);
}

inline void leave_tree(Class cls) IMPEL_REQUIRES(classes_lock()) {
  if (cls->parent() == nullptr) return;
  std::vector<Class>& siblings = *cls->parent()->subclasses;
  siblings.back()->sibling_index = cls->sibling_index;
  siblings[cls->sibling_index] = siblings.back();
  siblings.pop_back();
}

// The class after `cls` in a walk of the subtree of `top`, parents first; null at the end.
inline Class next_in_subtree(Class top, Class cls) IMPEL_REQUIRES(classes_lock()) {
  if (has_subclasses(cls)) return cls->subclasses->front();
  for (; cls != top; cls = cls->parent()) {
    const std::vector<Class>& siblings = *cls->parent()->subclasses;
    if (cls->sibling_index + 1 < siblings.size()) return siblings[cls->sibling_index + 1];
  }
  return nullptr;
}

inline bool inherits_from(Class cls, Class ancestor) {
  while (cls != nullptr && cls != ancestor) cls = cls->parent();
  return cls != nullptr;
}

// For a root metaclass that inherits from Object and not from its own class, that class: its instance methods
// answer class messages all the same. Null for any other class.
inline Class lender_of(Class cls) {
  if (!rules::kRootMetaclassInheritsObject || !cls->has(kMeta)) return nullptr;
  Class own = cls->instance_class;
  return own->parent() == nullptr && own != cls->parent() ? own : nullptr;
}

// The class of the pair that `cls` belongs to.
inline Class instance_side(Class cls) { return cls->has(kMeta) ? cls->instance_class : cls; }

}  // namespace impel
