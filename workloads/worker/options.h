#pragma once

#include <string>

#include "workloads/run/job.h"
#include "workloads/worker/library.h"

namespace impel {

struct ConfiguredLibrary {
  Library library;
  Description description;
};

// Loads a job's runtime and sets its options: the job's, or else the environment's. Throws InputError.
[[nodiscard]] ConfiguredLibrary load_runtime(const Job& job);

}  // namespace impel
