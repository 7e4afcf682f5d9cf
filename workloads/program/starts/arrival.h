// libimpel-starts.so is preloaded into a program that is profiled or recorded. It has no part in counting
// sends. It only finds out which programs could not be counted, so that the report can name them.
#pragma once

#include "runtime/shared/sends_layout.h"

namespace impel {

// Null if the environment names no such file.
[[nodiscard]] shared::Sends* sends_of_this_run();

}  // namespace impel
