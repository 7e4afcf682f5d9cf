#include "workloads/compare/trend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "workloads/compare/baseline.h"
#include "workloads/compare/metrics.h"
#include "workloads/compare/statistics.h"

namespace impel {
namespace {

// The host moves a ratio by about this much between one hour and the next.
constexpr double kLeastStepInTime = 0.03;
constexpr double kLeastStepInAProgramsCount = 0.01;

std::string settings_of(const Row& row) {
  return fmt::format("runtime {}, {}, {} threads", row.runtime, describe_options(row.options), row.threads);
}

// No series is steadier than its results say that they are. An interval reaches about three standard errors
// either way.
double noise_claimed_by(const TrendSeries& series) {
  std::vector<double> errors;
  for (const TrendPoint& point : series.points) {
    if (point.low > 0) errors.push_back(std::log(*point.high / *point.low) / 6);
  }
  return quartiles_of(errors).median;
}

void find_steps(TrendSeries& series) {
  std::vector<double> values;
  for (const TrendPoint& point : series.points) values.push_back(point.value);
  series.steps = series.is_exact
                     ? exact_steps(values)
                     : noisy_steps(values, noise_claimed_by(series),
                                   series.against ? kLeastStepInTime : kLeastStepInAProgramsCount);
}

std::vector<std::string> notes_on_splits(std::span<const TrendSeries> all) {
  std::map<std::string, std::set<std::string>> variants;
  std::set<std::string> machines;
  for (const TrendSeries& series : all) {
    variants[series.workload].insert(series.variant);
    if (series.machine) machines.insert(*series.machine);
  }
  std::vector<std::string> notes;
  if (machines.size() > 1)
    notes.push_back(fmt::format("The timings are from {} kinds of machine, and each is followed apart: {}.",
                                machines.size(), fmt::join(machines, "; ")));
  for (const auto& [workload, found] : variants) {
    if (found.size() > 1)
      notes.push_back(fmt::format("{} has {} versions, seeds or lengths, and each is followed apart.",
                                  workload, found.size()));
  }
  return notes;
}

}  // namespace

void TrendBuilder::add(const std::string& file, const Comparison& comparison) {
  const std::size_t result = results_.size();
  results_.push_back({file, comparison.origin});
  for (const auto sides : comparison.workloads()) {
    for (const Row& row : sides) {
      if (!row.passed()) continue;
      SeriesKey key{
          row.workload,
          fmt::format("{}, seed {}, {} passes", row.workload_digest, row.seed, row.passes.value_or(1)),
          row.side, fmt::format("runtime {}, {}", row.runtime, baseline_key(row).second)};
      for (const auto& [name, count] : {std::pair{"misses", &ExactCounts::misses},
                                        {"probes", &ExactCounts::probes},
                                        {"bytes", &ExactCounts::bytes}}) {
        key.measure = name;
        if (row.counts && !(comparison.program && key.measure == "probes"))
          add_point(key, !comparison.program, {result, static_cast<double>(*row.counts.*count)});
      }
      key.settings = fmt::format("{}; against {}", settings_of(row), settings_of(sides.front()));
      key.against = sides.front().side;
      key.machine = kind_of(row.machine.value_or(comparison.machine));
      for (const Measurement& measurement : row.measurements) {
        const auto& judgement = measurement.judgement;
        // Quantiles of single sends move in whole steps of the timer, and so cannot show a small change.
        const Metric* metric = find_metric(measurement.metric);
        if (!judgement || (metric && metric->quantile > 0.5)) continue;
        key.measure = measurement.metric;
        add_point(key, false, {result, judgement->ratio, judgement->low, judgement->high});
      }
    }
  }
}

// A comparison that was timed on several kinds of machine has its counts once for each.
void TrendBuilder::add_point(const SeriesKey& key, bool is_exact, TrendPoint point) {
  auto& points = series_.try_emplace(key, TrendSeries{key, is_exact}).first->second.points;
  if (points.empty() || points.back().result != point.result) points.push_back(point);
}

// An old commit may have been measured after a new one, so the commit's own date comes first.
Trend TrendBuilder::finish() && {
  std::vector<std::size_t> order(results_.size()), places(results_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    const auto& [file, origin] = results_[index];
    return std::tuple{origin.commit_date ? origin.commit_date : origin.date, origin.date, file.size(), file};
  });
  Trend trend;
  for (const std::size_t index : order) {
    places[index] = trend.results.size();
    trend.results.push_back(results_[index]);
  }
  for (auto& [key, series] : series_) {
    for (TrendPoint& point : series.points) point.result = places[point.result];
    std::ranges::sort(series.points, {}, &TrendPoint::result);
    find_steps(series);
    trend.series.push_back(std::move(series));
  }
  trend.notes = notes_on_splits(trend.series);
  return trend;
}

}  // namespace impel
