// A property's attribute string: "T@\"NSString\",C,N,V_text".
#pragma once

#include <objc/runtime.h>

#include <string>

namespace impel {

[[nodiscard]] std::string join_attributes(const objc_property_attribute_t* attributes, unsigned count);

}  // namespace impel
