// Two-level maps, from owner to key to value, under plain locks: one for all owners, or one for each stripe.
#include "base/immortal.h"
#include "objects/association_table.h"

namespace impel {
namespace {

template <size_t kStripes>
class LockedTable {
 public:
  static constexpr AssociationTable describe(const char* name, const char* summary) {
    return {name, summary, lend, exchange, take_all, empty};
  }

 private:
  struct alignas(kCacheLine) Stripe {
    PointerMap<Associations> owners;
  };

  static size_t index_of(id owner) { return stripe_of(Rank::kAssociations, owner) % kStripes; }

  static Association lend(id owner, const void* key) {
    const size_t index = index_of(owner);
    Guard guard{lock_of(Rank::kAssociations, index)};
    return lend_from((*stripes_)[index].owners.find(owner), key);
  }

  static Association exchange(id owner, const void* key, const Association& association) {
    const size_t index = index_of(owner);
    Guard guard{lock_of(Rank::kAssociations, index)};
    PointerMap<Associations>& owners = (*stripes_)[index].owners;
    Associations& all = owners[owner];
    const Association old = exchange_in(all, key, association);
    if (all.empty()) owners.take(owner);
    return old;
  }

  static Associations take_all(id owner) {
    const size_t index = index_of(owner);
    Guard guard{lock_of(Rank::kAssociations, index)};
    return (*stripes_)[index].owners.take(owner);
  }

  static bool empty() {
    for (size_t index = 0; index < kStripes; ++index) {
      Guard guard{lock_of(Rank::kAssociations, index)};
      if (!(*stripes_)[index].owners.empty()) return false;
    }
    return true;
  }

  static constinit inline Immortal<std::array<Stripe, kStripes>> stripes_;
};

}  // namespace

const AssociationTable striped_associations = LockedTable<stripe_count(Rank::kAssociations)>::describe(
    "striped", "256 maps, each with its own lock, chosen by the owner's address");

const AssociationTable global_lock_associations =
    LockedTable<1>::describe("global-lock", "One lock over a two-level map, as in Apple's runtime");

}  // namespace impel
