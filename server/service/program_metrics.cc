#include "server/service/program_metrics.h"

#include <prometheus/text_serializer.h>

#include "server/base/text.h"
#include "server/service/metrics.h"

namespace impel {
namespace {

constexpr double kMissNanoseconds[] = {50,  75,  100, 150, 200,   300, 500, 750, 1e3, 1.5e3,
                                       2e3, 3e3, 5e3, 1e4, 2.5e4, 1e5, 1e6, 1e7, 1e8};
constexpr double kLookupNanoseconds[] = {15,  20,  25,  30,  35,  40,  50,    65,  80,  100, 150,
                                         200, 300, 500, 1e3, 2e3, 5e3, 2.5e4, 1e5, 1e6, 1e8};

Labels labels_of_program(const ProgramReport& report) {
  // Prometheus refuses a whole scrape for a label that is not UTF-8.
  Labels labels{{"program", Json::parse(json_text(report.program)).get<std::string>()}};
  for (const RuntimeOption& option : kRuntimeOptions)
    labels.push_back({option.key, report.options.*option.value});
  return labels;
}

}  // namespace

std::string program_metrics(const ProgramReport& report) {
  using prometheus::MetricType::Counter, prometheus::MetricType::Gauge;
  const Labels labels = labels_of_program(report);
  const ProgramCounts& counts = report.counts;
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](prometheus::MetricType type, std::string_view name, const char* help, double value) {
    families.push_back({"impel_program_" + std::string{name}, help, type, {plain_metric(value, labels)}});
  };

  for (const auto& [name, help, total] : kCacheCounters)
    add(Counter, std::string_view{name}.substr(std::size("impel_") - 1), help, counts.cache.*total);
  add(Counter, "cache_allocated_bytes_total", "Size of all the cache tables ever made.",
      counts.allocated_bytes);
  add(Counter, "attaches_total", "Categories attached.", counts.attaches);
  add(Counter, "swizzles_total", "Methods replaced or exchanged.", counts.swizzles);
  add(Counter, "association_operations_total", "Associated objects read or set.", counts.association_ops);
  add(Counter, "processes_started_total", "Processes that have had Impel loaded.", counts.processes);
  add(Gauge, "processes", "Running processes that have Impel loaded.", counts.running.processes);
  add(Gauge, "cache_tables", "Cache tables in use.", counts.running.tables);
  add(Gauge, "cache_live_bytes", "Size of the cache tables in use.", counts.running.bytes);
  add(Gauge, "cache_retired_bytes", "Size of the retired tables not yet freed.",
      counts.running.retired_bytes);
  add(Gauge, "resident_bytes", "Resident memory, added up over the running processes.",
      counts.running.resident_bytes);
  if (report.totals) {
    add(Counter, "sends_total", "Messages sent.", report.totals->sends);
    add(Counter, "forwarded_sends_total", "Sends that no method answered.", report.totals->forwarded);
    families.push_back(
        {"impel_program_msgsend_latency_seconds",
         "Time to look a method up, from a sample of the sends, with the timer's floor included.",
         prometheus::MetricType::Histogram,
         {histogram_metric(*report.lookup_latency, kLookupNanoseconds, labels)}});
  }
  if (report.cpu) {
    add(Counter, "cpu_seconds_total", "CPU time of the program and its children.", report.cpu->cpu_seconds);
    add(Counter, "dispatch_cpu_seconds_total", "CPU time spent looking in the caches, from samples.",
        report.cpu->dispatch_seconds);
  }
  families.push_back({"impel_program_cache_miss_latency_seconds",
                      "Time to search the method lists and fill the cache, from a sample of the misses.",
                      prometheus::MetricType::Histogram,
                      {histogram_metric(counts.miss_latency, kMissNanoseconds, labels)}});
  return prometheus::TextSerializer{}.Serialize(families);
}

}  // namespace impel
