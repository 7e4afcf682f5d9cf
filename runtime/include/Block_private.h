// The standard name for the layout of blocks.
#include <objc/blocks_private.h>
