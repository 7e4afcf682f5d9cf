#pragma once

#include <memory>

#include "server/service/job.h"
#include "server/service/run_metrics.h"
#include "workloads/compare/compare.h"

namespace impel {

// A whole comparison as one entry of the queue, so that no other run gets between its blocks.
[[nodiscard]] std::unique_ptr<QueueJob> make_comparison_job(CompareRequest request, RunMetrics& metrics);

}  // namespace impel
