#include "objects/associations.h"

#include <objc/objc-arc.h>

#include "base/faults.h"
#include "base/shared_counts.h"
#include "dispatch/send.h"
#include "objects/counts.h"
#include "selectors/images.h"

namespace impel {
namespace {

using Kind = Association::Kind;

constexpr objc_AssociationPolicy kOwnershipBits = 3;
constexpr objc_AssociationPolicy kAtomicBits = OBJC_ASSOCIATION_RETAIN & ~kOwnershipBits;

constexpr std::array kTables{&striped_associations, &tbb_associations, &global_lock_associations};
constinit std::atomic<const AssociationTable*> table{kTables.front()};

// `_cmd` in a getter and `@selector(name)` in its setter are different records, but are meant as one key.
const void* canonical(const void* key) {
  return is_selector(key) ? untyped_selector(static_cast<const objc_selector*>(key)->key) : key;
}

// The address by which a checker orders the uses of an owner's associations: one that no monitor has as its
// key. Small objects are not in memory, so they share one.
const void* ordering_address(id owner) {
  return tag_of(owner) == 0 ? reinterpret_cast<const char*>(owner) + sizeof(Class) - 1 : &kPrototypeKey;
}

Associations take_associations(id owner) {
  Associations all = association_table().take_all(owner);
  happens_after(ordering_address(owner));
  return all;
}

Association acquire(id value, objc_AssociationPolicy policy) {
  if (value == nullptr || (policy & kOwnershipBits) == OBJC_ASSOCIATION_ASSIGN) return {value};
  const bool copies = (policy & kOwnershipBits) == OBJC_ASSOCIATION_COPY_NONATOMIC;
  value = copies ? send<id>(value, Known::kCopy) : objc_retain(value);
  if (is_uncounted(value)) return {value};
  if ((policy & kAtomicBits) == 0) return {value, Kind::kRetained};
  if (runtime_counts(value)) return {value, Kind::kAtomic};
  return {value, Kind::kShared, new Association::Share{value}};
}

void give_up(const Association& association) {
  if (association.kind == Kind::kAssigned) return;
  if (association.kind == Kind::kShared) {
    count_will_drop(association.share);
    if (association.share->holders.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
    happens_after(association.share);
    delete association.share;
  }
  objc_release(association.value);
}

void give_up_all(Associations& all) {
  all.for_each([](void* /*key*/, const Association& association) { give_up(association); });
}

id get(id owner, const void* key) {
  if (!may_have(owner, kHasAssociations)) return nullptr;
  const Association lent = association_table().lend(owner, key);
  happens_after(ordering_address(owner));
  if (lent.kind == Kind::kAssigned || lent.kind == Kind::kRetained) return lent.value;
  widen(Window::kAssociationGet);
  if (has_fault(Fault::kGetWithoutRetain)) return lent.value;
  if (lent.kind == Kind::kAtomic) return objc_autorelease(lent.value);
  id value = objc_retainAutorelease(lent.value);
  give_up(lent);
  return value;
}

bool is_clone(id object) { return tag_of(object) == 0 && class_of(object)->has(kHidden); }

}  // namespace

Association Association::lend() const {
  if (has_fault(Fault::kGetWithoutRetain)) return *this;
  if (kind == Kind::kAtomic) increment(value);
  if (kind == Kind::kShared) share->holders.fetch_add(1, std::memory_order_relaxed);
  return *this;
}

std::span<const AssociationTable* const> all_association_tables() { return kTables; }

const AssociationTable& association_table() { return *table.load(std::memory_order_relaxed); }

bool choose_association_table(const AssociationTable& chosen) {
  if (&chosen != &association_table() && !association_table().empty()) return false;
  table.store(&chosen, std::memory_order_relaxed);
  return true;
}

void remove_associations_for_good(id owner) {
  while (may_have(owner, kHasAssociations)) {
    Associations all = take_associations(owner);
    if (all.empty()) return;
    give_up_all(all);
  }
}

}  // namespace impel

using namespace impel;

id objc_getAssociatedObject(id object, const void* key) {
  share_association_operation();
  key = canonical(key);
  for (; object != nullptr; object = is_clone(object) ? get(object, &kPrototypeKey) : nullptr) {
    if (id value = get(object, key)) return value;
  }
  return nullptr;
}

void objc_setAssociatedObject(id object, const void* key, id value, objc_AssociationPolicy policy) {
  ensure_started();  // which chooses the table
  share_association_operation();
  if (object == nullptr || (value == nullptr && !may_have(object, kHasAssociations))) return;
  const Association association = acquire(value, policy);
  mark(object, kHasAssociations);
  happens_before(ordering_address(object));
  const Association displaced = association_table().exchange(object, canonical(key), association);
  happens_after(ordering_address(object));
  give_up(displaced);
}

void objc_removeAssociatedObjects(id object) {
  if (object == nullptr || !may_have(object, kHasAssociations)) return;
  Associations all = take_associations(object);
  // A clone's class inherits from its prototype's, which must therefore stay.
  if (const Association prototype = all.take(&kPrototypeKey); prototype.value != nullptr) {
    association_table().exchange(object, &kPrototypeKey, prototype);
  }
  give_up_all(all);
}
