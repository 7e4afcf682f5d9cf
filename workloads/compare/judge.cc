#include "workloads/compare/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workloads/compare/answer.h"
#include "workloads/compare/conduct.h"
#include "workloads/compare/metrics.h"
#include "workloads/compare/statistics.h"
#include "workloads/compare/sweep.h"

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

std::optional<double> value_in(const MetricValues& values, const char* metric) {
  return values.contains(metric) ? std::optional{values.at(metric)} : std::nullopt;
}

// Over the blocks for which `value_of` gives one.
std::optional<double> median_over(const std::vector<BlockValues>& blocks, auto value_of) {
  std::vector<double> values;
  for (const BlockValues& block : blocks) {
    if (const std::optional<double> value = value_of(block.own)) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional{quartiles_of(values).median};
}

// `step` is the smallest difference that the instrument shows, or 0.
double ratio_of(double value, double reference, double step) {
  // A reading of zero means less than one step. Taking it as a whole step can only understate a difference.
  const auto above_zero = [&](double reading) { return reading > 0 ? reading : std::max(step, 1e-3); };
  // Readings one step apart may be of the same time. The half step allows for the histogram's rounding.
  return std::abs(value - reference) > 1.5 * step ? above_zero(value) / above_zero(reference) : 1;
}

std::optional<Measurement> measure(const Metric& metric, const RowObservations& seen,
                                   const RowObservations& first, double timer_step) {
  Measurement measurement{.metric = metric.name, .unit = is_in_bytes(metric.name) ? "bytes" : "ns"};
  std::vector<double> measured;
  for (std::size_t index = 0; index < seen.blocks.size(); ++index) {
    const BlockValues& block = seen.blocks[index];
    const auto value = measurement.values_ns.emplace_back(value_in(block.own, metric.name));
    if (!value) continue;
    measured.push_back(*value);
    const auto reference =
        value_in(block.first_side.empty() ? first.blocks[index].own : block.first_side, metric.name);
    if (reference && &seen != &first)
      measurement.ratios.push_back(ratio_of(*value, *reference, metric.instrument ? timer_step : 0));
  }
  if (measured.empty()) return std::nullopt;
  measurement.ns = quartiles_of(measured);
  if (measurement.metric != kCost) return measurement;
  measurement.harness_ns =
      median_over(seen.blocks, [](const MetricValues& values) { return value_in(values, kHarness); });
  measurement.harness_share = median_over(seen.blocks, [](const MetricValues& values) {
    return values.contains(kHarness) && values.contains(kCost)
               ? std::optional{values.at(kHarness) / values.at(kCost)}
               : std::nullopt;
  });
  return measurement;
}

Row summarise(const PlannedRow& planned, const RowObservations& seen, const RowObservations& first,
              double timer_step) {
  Row row{planned, seen.counts, seen.most_misses, seen.most_bytes, {}, seen.cost, seen.latency};
  row.notes = seen.notes;
  row.reasons = seen.reasons;
  row.runtime_bytes =
      median_over(seen.blocks, [](const MetricValues& values) { return value_in(values, kRuntimeBytes); });
  judge_faults(seen, row);
  for (const auto& [threads, rates] : seen.sends_per_second)
    row.scaling.push_back({threads, quartiles_of(rates)});
  for (const Metric& metric : kMetrics) {
    if (auto measurement = measure(metric, seen, first, timer_step))
      row.measurements.push_back(std::move(*measurement));
  }
  return row;
}

void judge_together(const std::vector<Measurement*>& cells, const ComparisonPlan& plan) {
  std::vector<std::vector<double>> ratios;
  for (const Measurement* cell : cells) ratios.push_back(cell->ratios);
  const auto judgements = judge(ratios, plan.margin, plan.alpha);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i]->judgement = judgements[i];
}

}  // namespace

Comparison judge(const ComparisonPlan& plan, const Observations& observations) {
  Comparison comparison{.run_seconds = to_seconds(plan.run_duration),
                        .margin = plan.margin,
                        .alpha = plan.alpha,
                        .elapsed_seconds = observations.elapsed_seconds,
                        .machine = observations.machine,
                        .program = plan.program,
                        .origin = observations.origin};
  if (plan.stops_when_settled) comparison.budget_seconds = to_seconds(*plan.budget);
  comparison.machine.threads_outnumber_cores = false;  // said of each row instead
  const double timer_step = quartiles_of(observations.timer_steps_ns).median;
  for (std::size_t row = 0; row < plan.rows.size(); ++row) {
    comparison.rows.push_back(summarise(plan.rows[row], observations.rows[row],
                                        observations.rows[plan.first_side_of(row)], timer_step));
    comparison.blocks = std::max<unsigned>(comparison.blocks, observations.rows[row].blocks.size());
  }
  if (plan.program) judge_conduct(observations, comparison);

  std::vector<Measurement*> cells;
  std::vector<bool> out_of_time;
  for (std::size_t row = 0; row < plan.rows.size(); ++row) {
    for (Measurement& measurement : comparison.rows[row].measurements) {
      if (measurement.ratios.empty()) continue;
      cells.push_back(&measurement);
      out_of_time.push_back(observations.rows[row].out_of_time);
    }
  }
  if (plan.stops_when_settled) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const double level = plan.alpha / static_cast<double>(cells.size());
      cells[i]->judgement = out_of_time[i] && (cells[i]->metric == kCost || cells[i]->metric == kCpuTime)
                                ? judge_by_ranks(cells[i]->ratios, plan.margin, level)
                                : judge_as_it_runs(cells[i]->ratios, plan.margin, level, out_of_time[i]);
    }
  } else if (!cells.empty()) {
    judge_together(cells, plan);
    // The fewest blocks that are accepted are enough only if the throughput takes no share of the level.
    if (comparison.blocks < blocks_needed(cells.size(), plan.alpha)) {
      std::erase_if(cells, [](const Measurement* cell) { return cell->metric == kThroughput; });
      judge_together(cells, plan);
    }
  }
  if (plan.is_sweep) mark_frontier(comparison);
  add_answer(comparison);
  return comparison;
}

bool is_settled(std::span<const Row> sides) {
  constexpr double kPrecision = 0.01;
  constexpr std::size_t kBlocksOfALoneSide = 12;
  bool is_judged = false;
  for (const Row& row : sides) {
    for (const auto& measurement : row.measurements) {
      const auto& judgement = measurement.judgement;
      if (!judgement) continue;
      is_judged = true;
      if (judgement->verdict == Verdict::inconclusive) return false;
      const bool is_the_cost =
          measurement.metric == kCpuTime || measurement.metric == (row.find(kCost) ? kCost : kThroughput);
      if (is_the_cost &&
          std::max(judgement->high / judgement->ratio, judgement->ratio / judgement->low) > 1 + kPrecision)
        return false;
    }
  }
  const auto& measurements = sides.front().measurements;
  return is_judged || measurements.empty() || measurements.front().values_ns.size() >= kBlocksOfALoneSide;
}

std::size_t count_verdicts(const Comparison& comparison, bool with_throughput) {
  std::size_t verdicts = 0;
  for (const Row& row : comparison.rows) {
    verdicts += std::ranges::count_if(row.measurements, [=](const auto& each) {
      return each.judgement && (with_throughput || each.metric != kThroughput);
    });
  }
  return verdicts;
}

}  // namespace impel
