#include "server/service/service.h"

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

std::string Service::scrape(std::vector<prometheus::MetricFamily> families) {
  using enum prometheus::MetricType;
  families.push_back({"impel_runs_total", "Runs and comparisons ended, by how.", Counter});
  for (RunState state : {RunState::passed, RunState::failed, RunState::crashed, RunState::cancelled}) {
    families.back().metric.push_back(
        plain_metric(queue.ended(state), {{"state", std::string{name_of(state)}}}));
  }
  const auto add = [&](const char* name, const char* help, prometheus::MetricType type, double value,
                       Labels labels = {}) {
    families.push_back({name, help, type, {plain_metric(value, std::move(labels))}});
  };
  add("impel_build_info", "The server's version.", Gauge, 1, {{"version", IMPEL_VERSION}});
  add("impel_queue_length", "Entries waiting their turn.", Gauge, queue.waiting());
  add("impel_store_errors_total", "Files of runs that could not be read or written.", Counter, runs.errors());
  add("impel_series_evictions_total", "Sets of labels dropped at the limit.", Counter, metrics.evictions());
  add("impel_server_resident_bytes", "Resident memory of the server.", Gauge, resident_bytes());
  return metrics.scrape(families);
}

}  // namespace impel
