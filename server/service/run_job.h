#pragma once

#include <memory>

#include "server/service/job.h"
#include "server/service/run_metrics.h"

namespace impel {

// `request` has been completed.
[[nodiscard]] std::unique_ptr<QueueJob> make_run_job(RunRequest request, RunMetrics& metrics);

}  // namespace impel
