#pragma once

#include "workloads/model/run_request.h"
#include "workloads/subject/library.h"

namespace impel {

struct ConfiguredLibrary {
  Library library;
  RuntimeDescription description;
};

// Loads a runtime and sets its options: those given, or else the environment's. Throws InputError.
[[nodiscard]] ConfiguredLibrary load_runtime(Runtime runtime, const RuntimeOptions& options);

}  // namespace impel
