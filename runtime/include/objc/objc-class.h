// A name that existing code includes.
#include <objc/runtime.h>
