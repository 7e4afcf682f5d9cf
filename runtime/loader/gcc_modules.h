// Programs that were built for GCC's runtime. __objc_exec_class is in gcc_modules.cc.
#pragma once

namespace impel {

// Does nothing unless libobjc.so.4 is loaded. The rest of the runtime must have started.
void start_gcc_library();

}  // namespace impel
