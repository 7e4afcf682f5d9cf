#include "workloads/compare/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/compare/statistics.h"

namespace impel {
namespace {

void add_once(std::vector<std::string>& sentences, std::string sentence) {
  if (std::ranges::find(sentences, sentence) == sentences.end()) sentences.push_back(std::move(sentence));
}

}  // namespace

RowCollector::RowCollector(const ComparisonPlan& plan) : plan_{plan} {
  for (const auto& planned : plan.rows) {
    const RunRequest& run = planned.timed;
    rows_.push_back({{.workload = run.workload.name,
                      .workload_digest = run.workload.digest,
                      .seed = run.seed.value_or(0),
                      .passes = run.passes,
                      .side = planned.side,
                      .runtime = run.runtime.name,
                      .policy = run.policy,
                      .invalidation = run.invalidation,
                      .associations = run.associations,
                      .rcu = run.rcu,
                      .threads = run.threads.value_or(0)}});
  }
}

void RowCollector::add_findings(Gathered& gathered, const Result& result) {
  // The first wrong answer matters more than any earlier complaint.
  const bool first_violation = result.counts.violations > 0 && gathered.row.violations == 0;
  if (first_violation || gathered.first_failures.empty()) gathered.first_failures = result.failures;
  gathered.row.violations += result.counts.violations;
  ++gathered.runs;
  if (!result.passed()) ++gathered.failed_runs;
  for (const auto& [feature, emulated, detail] : result.limitations) {
    add_once(gathered.row.notes,
             fmt::format("{} {}: {}", emulated ? "emulated" : "unsupported", feature, detail));
  }
}

void RowCollector::add_counts(std::size_t row, const Result& result) {
  auto& gathered = rows_[row];
  add_findings(gathered, result);
  const CacheCounts& cache = result.cache.value();
  gathered.row.counts = {result.counts.sends, cache.misses,  cache.probes,
                         cache.growths,       cache.flushes, cache.bytes};
  gathered.row.most_misses = result.most_misses;
  gathered.row.most_bytes = result.most_bytes;
  machine_ = result.machine;
}

void RowCollector::add_timing(std::size_t row, const Result& result) {
  auto& gathered = rows_[row];
  add_findings(gathered, result);
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    gathered.values_ns[metric].push_back(kMetrics[metric].nanoseconds(result));
  }
  gathered.row.cost += result.timings[Instrument::cost];
  gathered.row.latency += result.timings[Instrument::latency];
  if (result.machine.threads_outnumber_cores) {
    add_once(gathered.row.notes, "threads outnumber cores, so the timings include waiting for one");
  }
  machine_ = result.machine;
  timer_steps_ns_.push_back(result.machine.timer_step_ns);
}

void RowCollector::add_scaling(std::size_t row, const Result& result) {
  add_findings(rows_[row], result);
  rows_[row].sends_per_second[result.threads].push_back(result.sends_per_second);
}

std::vector<double> RowCollector::paired_ratios(std::size_t row, std::size_t metric) const {
  std::vector<double> ratios;
  if (row == plan_.first_side_of(row)) return ratios;
  const auto& values = rows_[row].values_ns[metric];
  const auto& references = rows_[plan_.first_side_of(row)].values_ns[metric];
  // Readings one step apart may be of the same time. The half step allows for the histogram's rounding.
  const double resolution = kMetrics[metric].timed_singly() ? 1.5 * quartiles_of(timer_steps_ns_).median : 0;
  for (std::size_t block = 0; block < values.size(); ++block) {
    if (values[block] == 0 || references[block] == 0) continue;
    const bool resolved = std::abs(values[block] - references[block]) > resolution;
    ratios.push_back(resolved ? values[block] / references[block] : 1);
  }
  return ratios;
}

std::size_t RowCollector::verdicts() const {
  std::size_t cells = 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
      if (!paired_ratios(row, metric).empty()) ++cells;
    }
  }
  return cells;
}

void RowCollector::summarise(Gathered& gathered) {
  Row& row = gathered.row;
  for (const auto& [threads, rates] : gathered.sends_per_second)
    row.scaling.push_back({threads, quartiles_of(rates)});
  // In runs this short, a busy machine can starve a role or break a threshold now and then.
  const bool fails = row.violations > 0 || 2 * gathered.failed_runs > gathered.runs;
  for (const auto& failure : gathered.first_failures) {
    (fails ? row.failures : row.notes)
        .push_back(fmt::format("{} ({} of {} runs failed)", failure, gathered.failed_runs, gathered.runs));
  }
}

Comparison RowCollector::finish(const CompareOptions& options) && {
  std::vector<std::vector<double>> cells;
  std::vector<Measurement*> judged;
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    auto& measurements = rows_[index].row.measurements;
    measurements.reserve(kMetrics.size());  // `judged` points into it
    for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
      const auto& values = rows_[index].values_ns[metric];
      auto measured = values;
      std::erase(measured, 0.0);
      if (measured.empty()) continue;
      measurements.push_back({std::string{kMetrics[metric].name}, values, quartiles_of(std::move(measured))});
      if (auto ratios = paired_ratios(index, metric); !ratios.empty()) {
        cells.push_back(std::move(ratios));
        judged.push_back(&measurements.back());
      }
    }
  }
  const auto judgements = judge(cells, options.margin, options.alpha);
  for (std::size_t cell = 0; cell < cells.size(); ++cell) judged[cell]->judgement = judgements[cell];

  Comparison comparison{.run_seconds = to_seconds(plan_.run_duration),
                        .margin = options.margin,
                        .alpha = options.alpha,
                        .machine = machine_};
  comparison.machine.threads_outnumber_cores = false;  // said of each row instead
  for (auto& gathered : rows_) {
    summarise(gathered);
    comparison.rows.push_back(std::move(gathered.row));
  }
  return comparison;
}

}  // namespace impel
