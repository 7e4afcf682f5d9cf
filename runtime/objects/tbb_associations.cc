// Associations in oneTBB's concurrent hash map.
#include <oneapi/tbb/concurrent_hash_map.h>

#include "objects/association_table.h"

namespace impel {
namespace {

// The key is the hash of the owner's address. No two addresses have the same one, and a leak checker does not
// take it for a reference to the owner.
struct ByHash {
  [[nodiscard]] size_t hash(uint64_t key) const { return key >> 28; }
  [[nodiscard]] bool equal(uint64_t one, uint64_t other) const { return one == other; }
};

using Map = tbb::concurrent_hash_map<uint64_t, Associations, ByHash,
                                     std::allocator<std::pair<const uint64_t, Associations>>>;

// The fork handlers cannot take the map's own locks, so every use is behind one that they can. It is chosen
// by thread, not by owner, and so leaves the concurrency to the map.
class Access {
 public:
  Access() : gate_(lock_for(Rank::kAssociations, __builtin_thread_pointer())) {}

  Map* operator->() const {
    static Map* const map = new Map;
    return map;
  }

 private:
  Guard gate_;
};

Association lend(id owner, const void* key) {
  const Access map;
  Map::const_accessor found;
  return lend_from(
      map->find(found, hash_address(owner)) ? &const_cast<Associations&>(found->second) : nullptr, key);
}

Association exchange(id owner, const void* key, const Association& association) {
  const Access map;
  Map::accessor found;
  map->insert(found, hash_address(owner));
  const Association old = exchange_in(found->second, key, association);
  if (found->second.empty()) map->erase(found);
  return old;
}

Associations take_all(id owner) {
  const Access map;
  Map::accessor found;
  if (!map->find(found, hash_address(owner))) return {};
  Associations all = std::move(found->second);
  map->erase(found);
  return all;
}

bool empty() {
  const Access map;
  return map->empty();
}

}  // namespace

const AssociationTable tbb_associations{"tbb", "oneTBB's concurrent_hash_map", lend, exchange, take_all,
                                        empty};

}  // namespace impel
