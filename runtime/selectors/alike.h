// GCC's runtime has one typed selector for types that differ only in their numbers and qualifiers. The
// registry keeps a record for each text, so the oldest of them stands for the others.
#pragma once

#include "abi/layout.h"

namespace impel {

// The name's oldest selector whose types are like these. Null if there is none.
[[nodiscard]] SEL selector_with_types_like(const objc_selector& name, const char* types);

}  // namespace impel
