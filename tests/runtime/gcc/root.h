// What the tests of GCC's ABI share. They are written for both gcc and clang.
#pragma once

#include <objc/NXConstStr.h>
#include <objc/Protocol.h>
#include <objc/message.h>
#include <objc/runtime.h>

#include "../harness.h"

// False on GCC's own runtime.
bool on_impel(void);

// Returns the block, which a leak checker will then find reachable.
void* keep(void* block);

// Runs `body` with 0 and with 1, on two threads at once, and waits for them.
void run_two_threads(void (*body)(int));

__attribute__((objc_root_class))
@interface Root {
  Class isa;
}
// Instances are never freed.
+ (id)new;
+ (Class)class;
@end

// The plugin's categories answer this too.
@interface Host : Root
- (const char*)origin;
@end
