// The classes of blocks. Compiled code uses the addresses of the first two as `isa`.
#pragma once

#include "abi/layout.h"

IMPEL_API objc_class _NSConcreteGlobalBlock;
IMPEL_API objc_class _NSConcreteStackBlock;
IMPEL_API objc_class _NSConcreteMallocBlock;

namespace impel {

// After register_protocol_classes(), which makes their root class.
void register_block_classes();

}  // namespace impel
