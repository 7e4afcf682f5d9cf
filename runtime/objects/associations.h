// Associated objects. Values are retained, copied and released outside the table's locks.
#pragma once

#include <span>

#include "objects/association_table.h"

namespace impel {

// A clone's prototype is an association, and its other associations are inherited from there.
inline constexpr char kPrototypeKey = 0;

// The default comes first.
std::span<const AssociationTable* const> all_association_tables();
const AssociationTable& association_table();

// False, and no change, while the present one holds anything.
bool choose_association_table(const AssociationTable& chosen);

// For an owner that is going away. Also removes what the values' own deallocation adds meanwhile.
void remove_associations_for_good(id owner);

}  // namespace impel
