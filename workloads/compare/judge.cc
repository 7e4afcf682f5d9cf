#include "workloads/compare/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workloads/compare/conduct.h"
#include "workloads/compare/metrics.h"
#include "workloads/compare/statistics.h"
#include "workloads/compare/sweep.h"
#include "workloads/input/json.h"

namespace impel {
namespace {

// Each threshold is judged only over the runs that measured its figure.
bool failed_in_most_runs(const Faults& faults) {
  return 2 * faults.failed_runs > faults.runs || std::ranges::any_of(faults.missed, [&](const auto& entry) {
           const auto& [key, times] = entry;
           return 2 * times > faults.runs - (faults.unmeasured.contains(key) ? faults.unmeasured.at(key) : 0);
         });
}

// The counting run is repeatable, so any threshold that it misses fails the side. Timed runs are so short
// that a busy machine can starve one, so a majority of them must fail. Scaling runs use other thread counts
// than were asked for, so only their wrong answers fail the side.
void judge_faults(const RowObservations& seen, Row& row) {
  row.violations = seen.counting.violations + seen.timing.violations + seen.scaling.violations;
  const auto add_distinct = [](std::vector<std::string>& sentences, std::string sentence) {
    if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
  };
  for (const std::string& failure : seen.counting.first) add_distinct(row.failures, failure);
  const auto report = [&](const Faults& faults, bool fails, std::string_view stage) {
    for (const auto& failure : faults.first) {
      add_distinct(
          fails || faults.violations > 0 ? row.failures : row.notes,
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

// The reference side's value to pair with `block`. If the sides did not fit in memory together, they were
// timed in groups that share only the first side, so the value is scaled by the first side's times in the two
// groups.
std::optional<double> paired_value(const BlockValues& block, const BlockValues& reference,
                                   const char* metric) {
  const auto value = value_in(reference.own, metric), ours = value_in(block.first_side, metric),
             theirs = value_in(reference.first_side, metric);
  if (!value || !ours || !theirs) return value;
  return *value == *theirs || *theirs == 0 ? ours : *value * (*ours / *theirs);
}

// `reference` is null if the side gets no ratios.
std::optional<Measurement> measure(const Metric& metric, const RowObservations& seen,
                                   const RowObservations* reference, double timer_step) {
  Measurement measurement{.metric = metric.name, .unit = is_in_bytes(metric.name) ? "bytes" : "ns"};
  std::vector<double> measured;
  for (std::size_t index = 0; index < seen.blocks.size(); ++index) {
    const BlockValues& block = seen.blocks[index];
    const auto value = measurement.values_ns.emplace_back(value_in(block.own, metric.name));
    if (!value) continue;
    measured.push_back(*value);
    if (const auto paired =
            reference ? paired_value(block, reference->blocks[index], metric.name) : std::nullopt)
      measurement.ratios.push_back(ratio_of(*value, *paired, metric.instrument ? timer_step : 0));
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

Row summarise(const PlannedRow& planned, const RowObservations& seen) {
  Row row{planned, seen.counts, seen.most_misses, seen.most_bytes, {}, seen.cost, seen.latency};
  row.notes = seen.notes;
  row.reasons = seen.reasons;
  row.runtime_bytes =
      median_over(seen.blocks, [](const MetricValues& values) { return value_in(values, kRuntimeBytes); });
  judge_faults(seen, row);
  for (const auto& [threads, rates] : seen.sends_per_second)
    row.scaling.push_back({threads, quartiles_of(rates)});
  row.limitations = seen.limitations;
  for (const Pace& pace : seen.paces) {
    if (const auto shortfall = pace.shortfall()) row.limitations.push_back(*shortfall);
  }
  return row;
}

// If senders cannot keep their rate, their delay grows for as long as the run lasts. Paced latency would then
// reflect only the run's length, so it is not reported.
bool has_no_paced_latency(const Row& row) {
  return std::ranges::count(row.limitations, "send rate", &Limitation::feature) > 0;
}

// For such a row, marks the paced latency thresholds that were met as skipped: a longer run could miss them.
void skip_paced_thresholds(Row& row, const RowObservations& seen, const ComparisonPlan& plan) {
  if (!has_no_paced_latency(row)) return;
  row.notes.emplace_back(
      "it fell behind its rate, so its paced latency grows with a run's length and is not given");
  if (!plan.scenarios.contains(row.workload)) return;
  const Json thresholds =
      Json::parse(plan.scenarios.at(row.workload).text).value("thresholds", Json::object());
  for (const auto& [key, bound] : thresholds.items()) {
    if (key.starts_with("max_paced_latency") && !seen.timing.missed.contains(key) &&
        std::ranges::count(row.skipped_thresholds, key) == 0)
      row.skipped_thresholds.push_back(key);
  }
}

// A side gets ratios only if it did the same work as the reference. A program that failed gets no
// measurements.
void measure_workload(std::span<Row> sides, std::span<const RowObservations> seen, double timer_step) {
  for (Row& row : sides)
    row.did_other_work = row.conduct.fails() || row.violations > 0 ||
                         std::ranges::any_of(row.limitations, &Limitation::is_skipped_role);
  const std::size_t reference = &reference_among(sides) - sides.data();
  for (std::size_t side = 0; side < sides.size(); ++side) {
    Row& row = sides[side];
    if (row.conduct.fails()) continue;
    for (const Metric& metric : kMetrics) {
      const bool is_paced = metric.instrument == Instrument::paced_latency;
      if (is_paced && has_no_paced_latency(row)) continue;
      const bool has_ratios =
          side != reference && !row.did_other_work && !(is_paced && has_no_paced_latency(sides[reference]));
      if (auto measurement = measure(metric, seen[side], has_ratios ? &seen[reference] : nullptr, timer_step))
        row.measurements.push_back(std::move(*measurement));
    }
  }
}

// Widens the interval by one step of a coarse timer. Even if every block gives the same two readings, their
// ratio is known only to within a step.
void allow_for_timer(Measurement& measurement, double reference, double step, double margin) {
  constexpr double kCoarse = 0.01;
  Judgement& judgement = *measurement.judgement;
  const double reach = step / std::max(reference, step);
  if (reach < kCoarse) return;
  if (judgement.verdict != Verdict::same) {
    judgement.low = std::min(judgement.low, std::max(judgement.ratio - reach, judgement.ratio / 2));
    judgement.high = std::max(judgement.high, judgement.ratio + reach);
    if (judgement.low <= 1 + margin && judgement.high >= 1 / (1 + margin))
      judgement.verdict = Verdict::inconclusive;
  }
  // The half step allows for the histogram's rounding.
  judgement.within_timer_steps = std::abs(measurement.ns.median - reference) <= 2.5 * step;
}

// What follows from the verdicts of one workload.
void finish_workload(std::span<Row> sides, double timer_step, double margin) {
  const Row& reference = reference_among(sides);
  for (Row& row : sides) {
    for (Measurement& measurement : row.measurements) {
      const Measurement* theirs = reference.find(measurement.metric);
      if (measurement.judgement && timer_step > 0 && find_metric(measurement.metric)->instrument)
        allow_for_timer(measurement, theirs->ns.median, timer_step, margin);
      if (measurement.metric != kCost || !row.recorded_sends ||
          !(measurement.judgement || &row == &reference))
        continue;
      const double change = measurement.judgement ? measurement.judgement->ratio - 1 : 0;
      row.added_seconds = change * theirs->ns.median * 1e-9 * static_cast<double>(*row.recorded_sends);
    }
  }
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
                        .origin = observations.origin,
                        .options = plan.options,
                        .scenarios = plan.scenarios,
                        .instrument = plan.instrument,
                        .other_load = observations.other_load};
  if (plan.stops_when_settled) comparison.budget_seconds = to_seconds(*plan.budget);
  comparison.machine.threads_outnumber_cores = false;  // said of each row instead
  const double timer_step = quartiles_of(observations.timer_steps_ns).median;
  for (std::size_t row = 0; row < plan.rows.size(); ++row) {
    comparison.rows.push_back(summarise(plan.rows[row], observations.rows[row]));
    skip_paced_thresholds(comparison.rows.back(), observations.rows[row], plan);
    comparison.blocks = std::max<unsigned>(comparison.blocks, observations.rows[row].blocks.size());
  }
  if (plan.program) judge_conduct(*plan.program, observations, comparison);
  const auto sides_from = [&](auto& rows, std::size_t first) {
    return std::span{rows}.subspan(first, plan.sides);
  };
  for (std::size_t first = 0; first < plan.rows.size(); first += plan.sides)
    measure_workload(sides_from(comparison.rows, first), sides_from(observations.rows, first), timer_step);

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
    // The smallest accepted number of blocks leaves no significance level to spare for throughput. With so
    // few blocks, the other measures are judged again without it.
    if (comparison.blocks < blocks_needed(cells.size(), plan.alpha)) {
      std::erase_if(cells, [](const Measurement* cell) { return cell->metric == kThroughput; });
      judge_together(cells, plan);
    }
  }
  for (std::size_t first = 0; first < plan.rows.size(); first += plan.sides)
    finish_workload(sides_from(comparison.rows, first), timer_step, plan.margin);
  if (plan.is_sweep) mark_frontier(comparison);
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
  const auto& measurements = reference_among(sides).measurements;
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
