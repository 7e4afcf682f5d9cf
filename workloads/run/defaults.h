#pragma once

#include "workloads/run/run_request.h"

namespace impel {

// The part of completed() that needs no worker: everything but the runtime's options.
[[nodiscard]] RunRequest with_workload_defaults(RunRequest request);

}  // namespace impel
