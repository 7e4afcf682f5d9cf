#pragma once

#include <memory>

#include "server/metrics/run_metrics.h"
#include "server/queue/job.h"

namespace impel {

// `request` has been completed.
[[nodiscard]] std::unique_ptr<QueueJob> make_run_job(RunRequest request, RunMetrics& metrics);

}  // namespace impel
