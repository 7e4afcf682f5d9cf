#include "workloads/compare/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workloads/compare/metrics.h"
#include "workloads/compare/statistics.h"

namespace impel {
namespace {

// A run that did not measure a threshold's figure has no say about that threshold.
bool failed_in_most_runs(const Faults& faults) {
  return 2 * faults.failed_runs > faults.runs || std::ranges::any_of(faults.missed, [&](const auto& entry) {
           const auto& [key, times] = entry;
           return 2 * times > faults.runs - (faults.unmeasured.contains(key) ? faults.unmeasured.at(key) : 0);
         });
}

// The counting run is repeatable, so whatever it misses fails the side. The timed runs vote, because a busy
// machine can starve one that is so short. Scaling runs have other numbers of threads than were asked for, so
// only their wrong answers count.
void judge_faults(const RowObservations& seen, Row& row) {
  row.violations = seen.counting.violations + seen.timing.violations + seen.scaling.violations;
  row.failures = seen.counting.first;
  const auto report = [&](const Faults& faults, bool fails, std::string_view stage) {
    for (const auto& failure : faults.first) {
      (fails || faults.violations > 0 ? row.failures : row.notes)
          .push_back(
              fmt::format("{} ({} of {} {}runs failed)", failure, faults.failed_runs, faults.runs, stage));
    }
  };
  report(seen.timing, failed_in_most_runs(seen.timing), "");
  report(seen.scaling, false, "scaling ");

  auto unmeasured = seen.timing.unmeasured;
  for (const auto& [key, runs] : seen.counting.unmeasured) unmeasured[key] += runs;
  for (const auto& [key, runs] : unmeasured) {
    if (runs == seen.counting.runs + seen.timing.runs) row.skipped_thresholds.push_back(key);
  }
}

Row summarise(const PlannedRow& planned, const RowObservations& seen) {
  Row row{planned, seen.counts, seen.most_misses, seen.most_bytes, {}, seen.cost, seen.latency};
  row.notes = seen.notes;
  judge_faults(seen, row);
  for (const auto& [threads, rates] : seen.sends_per_second)
    row.scaling.push_back({threads, quartiles_of(rates)});
  for (const Metric& metric : kMetrics) {
    Measurement measurement{metric.name};
    std::vector<double> measured;
    for (const MetricValues& block : seen.blocks) {
      auto& value = measurement.values_ns.emplace_back();
      if (block.contains(metric.name)) measured.push_back(value.emplace(block.at(metric.name)));
    }
    measurement.ns = quartiles_of(measured);
    if (!measured.empty()) row.measurements.push_back(std::move(measurement));
  }
  return row;
}

}  // namespace

std::vector<double> paired_ratios(const Measurement& side, const Measurement& first, double step) {
  // A reading of zero means less than one step. Taking it as a whole step can only understate a difference.
  const auto above_zero = [&](double reading) { return reading > 0 ? reading : std::max(step, 1e-3); };
  std::vector<double> ratios;
  for (std::size_t block = 0; block < side.values_ns.size(); ++block) {
    const auto value = side.values_ns[block], reference = first.values_ns[block];
    if (!value || !reference) continue;
    // Readings one step apart may be of the same time. The half step allows for the histogram's rounding.
    const bool resolved = std::abs(*value - *reference) > 1.5 * step;
    ratios.push_back(resolved ? above_zero(*value) / above_zero(*reference) : 1);
  }
  return ratios;
}

Comparison judge(const ComparisonPlan& plan, const Observations& observations) {
  Comparison comparison{.run_seconds = to_seconds(plan.run_duration),
                        .margin = plan.margin,
                        .alpha = plan.alpha,
                        .elapsed_seconds = observations.elapsed_seconds,
                        .machine = observations.machine};
  comparison.machine.threads_outnumber_cores = false;  // said of each row instead
  for (std::size_t row = 0; row < plan.rows.size(); ++row) {
    comparison.rows.push_back(summarise(plan.rows[row], observations.rows[row]));
    comparison.blocks = std::max<unsigned>(comparison.blocks, observations.rows[row].blocks.size());
  }

  const double timer_step = quartiles_of(observations.timer_steps_ns).median;
  std::vector<std::vector<double>> cells;
  std::vector<Measurement*> judged;
  for (std::size_t row = 0; row < plan.rows.size(); ++row) {
    for (Measurement& measurement : comparison.rows[row].measurements) {
      const Measurement* first = comparison.rows[plan.first_side_of(row)].find(measurement.metric);
      if (!first || first == &measurement) continue;
      auto ratios =
          paired_ratios(measurement, *first, find_metric(measurement.metric)->quantile ? timer_step : 0);
      if (ratios.empty()) continue;
      cells.push_back(std::move(ratios));
      judged.push_back(&measurement);
    }
  }
  const auto judgements = judge(cells, plan.margin, plan.alpha);
  for (std::size_t cell = 0; cell < cells.size(); ++cell) judged[cell]->judgement = judgements[cell];
  return comparison;
}

std::size_t count_verdicts(const Comparison& comparison) {
  std::size_t verdicts = 0;
  for (const Row& row : comparison.rows) {
    verdicts +=
        std::ranges::count_if(row.measurements, [](const auto& each) { return each.judgement.has_value(); });
  }
  return verdicts;
}

}  // namespace impel
