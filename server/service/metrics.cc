#include "server/service/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

#include "server/service/comparison_gauges.h"
#include "server/service/ramp_gauges.h"

namespace impel {
namespace {

std::string exposition(const std::vector<prometheus::MetricFamily>& families) {
  return prometheus::TextSerializer{}.Serialize(families);
}

// A RunRequest for this row, with only the fields that labels_of() reads.
RunRequest labelled_request(const RowIdentity& row) {
  return {.workload = {.name = row.workload, .digest = row.workload_digest},
          .runtime = {.name = row.runtime},
          .options = row.options,
          .threads = row.threads};
}

bool is_of_workload(const Labels& labels, const Row& row) {
  return std::ranges::count(labels, Labels::value_type{"scenario", row.workload}) > 0 &&
         std::ranges::count(labels, Labels::value_type{"digest", row.workload_digest}) > 0;
}

}  // namespace

RunMetrics::Entry& RunMetrics::touch(const RunRequest& request) {
  const Labels labels = labels_of(request);
  auto entry =
      std::ranges::find_if(entries_, [&](const Entry& old) { return old.series.labels() == labels; });
  if (entry == entries_.end()) {
    entries_.push_back({Series{request}});
  } else {
    entries_.splice(entries_.end(), entries_, entry);
  }
  for (; entries_.size() > most_series_; ++evictions_) entries_.pop_front();
  entries_.back().text.clear();
  return entries_.back();
}

void RunMetrics::begin_run(const RunRequest& request) {
  std::scoped_lock lock{mutex_};
  touch(request).series.begin_run();
}

void RunMetrics::add(const Sample& sample) {
  std::scoped_lock lock{mutex_};
  entries_.back().series.add(sample);
  entries_.back().text.clear();
}

void RunMetrics::end_run(const std::optional<Result>& result) {
  std::scoped_lock lock{mutex_};
  entries_.back().series.end_run(result);
  format(entries_.back());
}

void RunMetrics::set_comparison(const Comparison& comparison, bool finished) {
  std::scoped_lock lock{mutex_};
  for (const auto rows : comparison.workloads()) {
    // Ratios from two comparisons cannot be ranked together.
    for (Entry& entry : entries_) {
      if (entry.compared.empty() || !is_of_workload(entry.series.labels(), rows.front())) continue;
      entry.compared.clear();
      entry.text.clear();
    }
    for (const Row& row : rows) {
      Entry& entry = touch(labelled_request(row));
      entry.compared =
          comparison_gauges(comparison, row, reference_among(rows), finished, entry.series.labels());
    }
  }
}

void RunMetrics::set_ramp(const Ramp& ramp, bool is_running) {
  std::scoped_lock lock{mutex_};
  for (const RampRow& row : ramp.rows) {
    Entry& entry = touch(labelled_request(row));
    if (entry.ramped.empty()) entry.ramped = no_ramp_gauges();
    update_ramp_gauges(entry.ramped, ramp, row, is_running, entry.series.labels());
  }
}

std::string RunMetrics::scrape(const std::vector<prometheus::MetricFamily>& others) {
  std::string text = exposition(others);
  std::scoped_lock lock{mutex_};
  std::size_t size = text.size();
  for (Entry& entry : entries_) {
    if (entry.text.empty()) format(entry);
    for (const std::string& lines : entry.text) size += lines.size();
  }
  for (const std::string& heading : headings_) size += heading.size();

  text.reserve(size);
  for (std::size_t family = 0; family < headings_.size(); ++family) {
    if (std::ranges::all_of(entries_, [&](const Entry& entry) { return entry.text[family].empty(); }))
      continue;
    text += headings_[family];
    for (const Entry& entry : entries_) text += entry.text[family];
  }
  return text;
}

void RunMetrics::format(Entry& entry) {
  static const std::vector<prometheus::MetricFamily> kNotCompared = no_comparison_gauges();
  std::vector<prometheus::MetricFamily> families = entry.series.collect();
  std::ranges::copy(entry.compared.empty() ? kNotCompared : entry.compared, std::back_inserter(families));
  std::ranges::copy(entry.ramped.empty() ? no_ramp_gauges() : entry.ramped, std::back_inserter(families));
  for (std::size_t i = headings_.size(); i < families.size(); ++i) {
    headings_.push_back(exposition({{families[i].name, families[i].help, families[i].type}}));
  }
  entry.text.clear();
  for (std::size_t i = 0; i < families.size(); ++i) {
    entry.text.push_back(exposition({families[i]}).substr(headings_[i].size()));
  }
}

}  // namespace impel
