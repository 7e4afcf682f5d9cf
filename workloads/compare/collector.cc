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

// The KEY of a failure or a limitation that starts with "threshold KEY".
std::optional<std::string> threshold_named_in(std::string_view text) {
  constexpr std::string_view kPrefix = "threshold ";
  if (!text.starts_with(kPrefix)) return std::nullopt;
  text.remove_prefix(kPrefix.size());
  return std::string{text.substr(0, text.find(' '))};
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

// A run that did not measure a threshold's figure has no say about that threshold.
bool RowCollector::Failures::in_most_runs() const {
  return 2 * failed_runs > runs || std::ranges::any_of(missed, [&](const auto& entry) {
           const auto& [key, times] = entry;
           return 2 * times > runs - (unmeasured.contains(key) ? unmeasured.at(key) : 0);
         });
}

void RowCollector::add_findings(Row& row, Failures& failures, const Result& result) {
  if (result.counts.violations > 0 && row.violations == 0) row.failures = result.failures;
  row.violations += result.counts.violations;
  ++failures.runs;
  if (!result.passed()) ++failures.failed_runs;
  if (failures.first.empty()) failures.first = result.failures;
  for (const auto& failure : result.failures) {
    if (const auto key = threshold_named_in(failure)) ++failures.missed[*key];
  }
  for (const auto& [feature, emulated, detail] : result.limitations) {
    if (const auto key = threshold_named_in(feature)) {
      ++failures.unmeasured[*key];
    } else {
      add_once(row.notes, fmt::format("{} {}: {}", emulated ? "emulated" : "unsupported", feature, detail));
    }
  }
}

void RowCollector::add_counts(std::size_t row, const Result& result) {
  auto& gathered = rows_[row];
  add_findings(gathered.row, gathered.counting, result);
  const CacheCounts& cache = result.cache.value();
  gathered.row.counts = {result.counts.sends, cache.misses,  cache.probes,
                         cache.growths,       cache.flushes, cache.bytes};
  gathered.row.most_misses = result.most_misses;
  gathered.row.most_bytes = result.most_bytes;
  machine_ = result.machine;
}

void RowCollector::add_timing(std::size_t row, const Result& result) {
  auto& gathered = rows_[row];
  add_findings(gathered.row, gathered.timing, result);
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
  add_findings(rows_[row].row, rows_[row].scaling, result);
  rows_[row].sends_per_second[result.threads].push_back(result.sends_per_second);
}

std::vector<double> RowCollector::paired_ratios(std::size_t row, std::size_t metric) const {
  std::vector<double> ratios;
  if (row == plan_.first_side_of(row)) return ratios;
  const auto& values = rows_[row].values_ns[metric];
  const auto& references = rows_[plan_.first_side_of(row)].values_ns[metric];
  const double step = kMetrics[metric].timed_singly() ? quartiles_of(timer_steps_ns_).median : 0;
  // A reading of zero means less than one step. Taking it as a whole step can only understate a difference.
  const auto above_zero = [&](double reading) { return reading > 0 ? reading : std::max(step, 1e-3); };
  for (std::size_t block = 0; block < values.size(); ++block) {
    const auto value = values[block], reference = references[block];
    if (!value || !reference) continue;
    // Readings one step apart may be of the same time. The half step allows for the histogram's rounding.
    const bool resolved = std::abs(*value - *reference) > 1.5 * step;
    ratios.push_back(resolved ? above_zero(*value) / above_zero(*reference) : 1);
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

  // The exact tier's one run is repeatable, so whatever it misses fails the side. The timed runs vote,
  // because a busy machine can starve one that is so short. Scaling runs have other numbers of threads than
  // were asked for, so only their wrong answers count.
  const auto report = [&](const Failures& failures, bool fails, std::string_view stage) {
    for (const auto& failure : failures.first) {
      std::erase(row.failures, failure);
      (fails ? row.failures : row.notes)
          .push_back(fmt::format("{} ({} of {} {}runs failed)", failure, failures.failed_runs, failures.runs,
                                 stage));
    }
  };
  const bool wrong = row.violations > 0;
  for (const auto& failure : gathered.counting.first) add_once(row.failures, failure);
  report(gathered.timing, wrong || gathered.timing.in_most_runs(), "");
  report(gathered.scaling, wrong, "scaling ");

  auto unmeasured = gathered.timing.unmeasured;
  for (const auto& [key, runs] : gathered.counting.unmeasured) unmeasured[key] += runs;
  for (const auto& [key, runs] : unmeasured) {
    if (runs == gathered.counting.runs + gathered.timing.runs) row.skipped_thresholds.push_back(key);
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
      std::vector<double> measured;
      for (const auto& value : values) {
        if (value) measured.push_back(*value);
      }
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
