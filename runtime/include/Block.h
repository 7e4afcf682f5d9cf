// The standard name for the blocks API.
#include <objc/blocks_runtime.h>
