// The parts of a server, without its sockets.
#pragma once

#include <cstdint>

#include "server/service/catalog.h"
#include "server/service/data_directory.h"
#include "server/service/metrics.h"
#include "server/service/run_queue.h"
#include "server/service/run_store.h"
#include "server/service/trace_store.h"
#include "workloads/model/run_request.h"

namespace impel {

struct ServiceLimits {
  Limits run;
  std::uint64_t queue = 64;
  std::uint64_t series = 64;
  std::uint64_t kept_runs = 1000;
  std::uint64_t kept_trace_bytes = 1 << 30;
};

struct Service {
  const ServiceLimits limits;
  const Catalog catalog;
  const DataDirectory directory;
  RunStore runs{directory.runs(), limits.kept_runs};
  TraceStore traces{directory.traces(), limits.kept_trace_bytes};
  RunMetrics metrics{limits.series};
  RunQueue queue{runs, limits.queue};

  // `families`, the service's own metrics and those of its runs, in Prometheus's text format.
  [[nodiscard]] std::string scrape(std::vector<prometheus::MetricFamily> families);
};

}  // namespace impel
