// Lists of properties, which classes and protocols both have, and their attribute strings.
#pragma once

#include <string>

#include "abi/layout.h"

namespace impel {

// These follow `next`, and accept null.
[[nodiscard]] objc_property_t find_property(PropertyList* list, const char* name);
[[nodiscard]] objc_property_t* copy_properties(PropertyList* list, unsigned* count);

// Makes a string such as "Ti,N,V_count". Each attribute is a name and then its value. A name is one letter,
// or is quoted.
[[nodiscard]] std::string join_attributes(const objc_property_attribute_t* attributes, unsigned count);

}  // namespace impel
