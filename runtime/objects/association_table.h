// Where associated objects are kept. No table runs user code: it only moves values in and out.
#pragma once

#include "abi/layout.h"
#include "base/pointer_map.h"

namespace impel {

// A value, and whether the table owns a reference to it.
struct Association {
  enum class Kind : uint8_t {
    kAssigned,
    kRetained,
    // Retained with an atomic policy. The runtime counts this value, so a get retains it under the lock.
    kAtomic,
    // The same for a value whose -retain is user code, which must not run under the lock. A get becomes one
    // more holder of the table's reference, and the last holder releases it.
    kShared,
  };
  struct Share {
    id value;
    std::atomic<size_t> holders{1};
  };

  id value = nullptr;
  Kind kind = Kind::kAssigned;
  Share* share = nullptr;

  // A copy for a get, which stays good after the table's lock is dropped. Call it under that lock.
  [[nodiscard]] Association lend() const;
};

using Associations = PointerMap<Association>;

// Under the owner's lock. A null value removes the key. Returns what was there.
inline Association exchange_in(Associations& all, const void* key, const Association& association) {
  return association.value != nullptr ? std::exchange(all[key], association) : all.take(key);
}

inline Association lend_from(Associations* all, const void* key) {
  const Association* found = all != nullptr ? all->find(key) : nullptr;
  return found != nullptr ? found->lend() : Association{};
}

struct AssociationTable {
  const char* name;
  const char* summary;
  Association (*lend)(id owner, const void* key);
  Association (*exchange)(id owner, const void* key, const Association& association);
  Associations (*take_all)(id owner);
  bool (*empty)();
};

extern const AssociationTable striped_associations;
extern const AssociationTable tbb_associations;
extern const AssociationTable global_lock_associations;

}  // namespace impel
