#pragma once

#include "abi/layout.h"

namespace impel {

// Removes all that the runtime keeps beside an object: its hidden class, associations and weak references.
void drop_side_data(id object);

}  // namespace impel
