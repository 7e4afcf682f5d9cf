// What each ABI's loader does for the rest of the runtime. libimpel.so has loader/libobjc2_loader.cc, and
// libobjc.so.4 has gcc/modules.cc.
#pragma once

#include "abi/gcc_layout.h"
#include "base/fatal.h"
#include "base/locks.h"

namespace impel {

// False for libimpel.so in a program for GCC's runtime, which may link it for the calls in <impel/...>. Those
// are in libobjc.so.4 too, which comes first.
bool is_in_use();

// Adds the classes that only this ABI has. The rest of the runtime has started.
void add_classes_of_abi();

// Whether any compiled definition waits for a class of this name.
bool is_awaited(const char* class_name) IMPEL_REQUIRES(classes_lock());

// Goes on loading what waited for this class, which was made at run time. Call it with no lock held.
void resume_loading(Class cls);

// Version 1 of GNUstep's ABI enters the runtime by the same call as GCC's.
inline void refuse_version_1(const gcc::Module* module) {
  if (module != nullptr && module->version == gcc::Module::kVersion) return;
  fatal(
      "an image was compiled for version 1 of GNUstep's ABI, which Impel cannot run, profile or record: "
      "compile "
      "it with clang -fobjc-runtime=gnustep-2.2");
}

}  // namespace impel
