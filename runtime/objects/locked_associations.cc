// Associations in a two-level map, from owner to key to value, under one lock.
#include "base/immortal.h"
#include "objects/association_table.h"

namespace impel {
namespace {

class LockedTable {
 public:
  static Association lend(id owner, const void* key) {
    Guard guard{lock_of(Rank::kAssociations)};
    return lend_from(owners_->find(owner), key);
  }

  static Association exchange(id owner, const void* key, const Association& association) {
    Guard guard{lock_of(Rank::kAssociations)};
    Associations& all = (*owners_)[owner];
    const Association old = exchange_in(all, key, association);
    if (all.empty()) owners_->take(owner);
    return old;
  }

  static Associations take_all(id owner) {
    Guard guard{lock_of(Rank::kAssociations)};
    return owners_->take(owner);
  }

  static bool empty() {
    Guard guard{lock_of(Rank::kAssociations)};
    return owners_->empty();
  }

 private:
  alignas(kCacheLine) static constinit inline Immortal<PointerMap<Associations>> owners_;
};

}  // namespace

const AssociationTable global_lock_associations{
    "global-lock",         "One lock over a two-level map, as in Apple's runtime",
    LockedTable::lend,     LockedTable::exchange,
    LockedTable::take_all, LockedTable::empty};

}  // namespace impel
