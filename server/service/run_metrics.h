// The metrics of every run so far. One thread reports runs, one at a time; any may scrape.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "server/service/series.h"

namespace impel {

[[nodiscard]] std::string exposition(const std::vector<prometheus::MetricFamily>& families);

class RunMetrics {
 public:
  // Past `most_series` sets of labels, the one that has been idle longest goes.
  explicit RunMetrics(std::size_t most_series) : most_series_(most_series) {}

  void begin_run(const RunRequest& request);
  void add(const Sample& sample);
  // `result` is there if the run passed or failed.
  void end_run(const std::optional<Result>& result);

  // `text`, followed by these metrics in Prometheus's text format.
  [[nodiscard]] std::string scrape(std::string text);
  [[nodiscard]] std::uint64_t evictions() const { return evictions_; }

 private:
  struct Entry {
    Series series;
    // The lines of each family, kept until the series changes: a scrape formats only the run in progress.
    std::vector<std::string> text;
  };

  void format(Entry& entry);

  const std::size_t most_series_;
  std::atomic<std::uint64_t> evictions_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;           // the latest to have run is last
  std::vector<std::string> headings_;  // each family's HELP and TYPE
};

}  // namespace impel
