#include "server/service/server_metrics.h"

#include <unistd.h>

#include <fstream>

namespace impel {
namespace {

double resident_bytes() {
  double total_pages = 0, resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> total_pages >> resident_pages;
  return resident_pages * getpagesize();
}

}  // namespace

std::string server_metrics(const Service& service) {
  using enum prometheus::MetricType;
  prometheus::MetricFamily runs{"impel_runs_total", "Runs and comparisons ended, by how.", Counter};
  for (RunState state : {RunState::passed, RunState::failed, RunState::crashed, RunState::cancelled}) {
    runs.metric.push_back(plain_metric(service.queue.ended(state), {{"state", std::string{name_of(state)}}}));
  }
  return exposition({
      {"impel_build_info", "The server's version.", Gauge, {plain_metric(1, {{"version", IMPEL_VERSION}})}},
      runs,
      {"impel_queue_length", "Entries waiting their turn.", Gauge, {plain_metric(service.queue.waiting())}},
      {"impel_http_connections", "Open connections.", Gauge, {plain_metric(service.load.connections)}},
      {"impel_event_streams", "Open event streams.", Gauge, {plain_metric(service.load.streams)}},
      {"impel_store_errors_total",
       "Files of runs that could not be read or written.",
       Counter,
       {plain_metric(service.runs.errors())}},
      {"impel_series_evictions_total",
       "Sets of labels dropped at the limit.",
       Counter,
       {plain_metric(service.metrics.evictions())}},
      {"impel_server_resident_bytes",
       "Resident memory of the server.",
       Gauge,
       {plain_metric(resident_bytes())}},
  });
}

}  // namespace impel
