// The parts of a server, without its sockets.
#pragma once

#include <cstdint>

#include "server/http/http_server.h"
#include "server/service/catalog.h"
#include "server/service/data_directory.h"
#include "server/service/run_metrics.h"
#include "server/service/run_queue.h"
#include "server/service/run_store.h"
#include "server/service/trace_store.h"
#include "workloads/run/run_request.h"

namespace impel {

struct ServiceLimits {
  Limits run;
  HttpLimits http;
  std::uint64_t body_bytes = 1 << 20;
  std::uint64_t upload_bytes = 256 << 20;
  std::uint64_t nesting = 16;
  std::uint64_t queue = 64;
  std::uint64_t series = 64;
  std::uint64_t kept_runs = 1000;
  std::uint64_t kept_trace_bytes = 1 << 30;
};

struct Service {
  const ServiceLimits limits;
  const Catalog catalog;
  const DataDirectory directory;
  HttpLoad load;
  RunStore runs{directory.runs(), limits.kept_runs};
  TraceStore traces{directory.traces(), limits.kept_trace_bytes};
  RunMetrics metrics{limits.series};
  RunQueue queue{runs, limits.queue};
};

}  // namespace impel
