// Lists of properties, which classes and protocols both have.
#pragma once

#include "abi/layout.h"

namespace impel {

// These follow `next`, and accept null.
[[nodiscard]] objc_property_t find_property(PropertyList* list, const char* name);
[[nodiscard]] objc_property_t* copy_properties(PropertyList* list, unsigned* count);

}  // namespace impel
