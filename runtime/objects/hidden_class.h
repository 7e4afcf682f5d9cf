// Methods for one object: they live in a hidden subclass, which object_getClass() skips.
#pragma once

#include "abi/layout.h"

namespace impel {

// Gives the object its public class back, and disposes of the hidden one if it has one.
void drop_hidden_class(id object);

}  // namespace impel
