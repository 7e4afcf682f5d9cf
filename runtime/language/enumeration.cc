#include <objc/runtime.h>

#include "base/fatal.h"

// Weak, so that a Foundation's definition wins in a static link as it does in a dynamic one.
__attribute__((weak)) void objc_enumerationMutation(id collection) {
  impel::fatal("an instance of %s changed while it was being enumerated", object_getClassName(collection));
}
