#include "workloads/tracking/trend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "workloads/compare/metrics.h"
#include "workloads/compare/statistics.h"
#include "workloads/tracking/baseline.h"

namespace impel {
namespace {

// Changes on the host alone can move a ratio by about this much from one hour to the next.
constexpr double kLeastStepInTime = 0.03;

std::string settings_of(const Row& row) {
  return fmt::format("runtime {}, {}, {} threads", row.runtime, describe_options(row.options), row.threads);
}

// A lower bound on a series' noise, from its results' own intervals. An interval extends about three standard
// errors to either side.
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
  series.steps = series.is_exact  ? exact_steps(values)
                 : series.against ? noisy_steps(values, noise_claimed_by(series), kLeastStepInTime)
                                  : count_steps(values);
}

// Sorts the elements that have a rank by that rank. The elements without one keep their positions.
void reorder(std::vector<std::size_t>& order, auto rank_of) {
  std::vector<std::size_t> ranked;
  std::ranges::copy_if(order, std::back_inserter(ranked),
                       [&](std::size_t index) { return rank_of(index).has_value(); });
  std::ranges::sort(ranked, {}, [&](std::size_t index) {
    return std::pair{*rank_of(index), std::ranges::find(order, index)};
  });
  for (auto next = ranked.begin(); std::size_t& index : order) {
    if (rank_of(index)) index = *next++;
  }
}

}  // namespace

void TrendBuilder::add(const std::string& file, const Comparison& comparison,
                       std::vector<std::string> failures) {
  const std::size_t result = results_.size();
  results_.push_back({file, comparison.origin, std::move(failures)});
  for (const auto sides : comparison.workloads()) {
    for (const Row& row : sides) {
      // A row that missed a threshold is kept, since that is a step worth showing. A program that failed did
      // different work, so its row is left out.
      if (row.did_other_work || (row.counts_may_vary && !row.passed())) continue;
      SeriesKey key{
          row.workload,
          fmt::format("{}, seed {}, {} passes", row.workload_digest, row.seed, row.passes.value_or(1)),
          row.side, fmt::format("runtime {}, {}", row.runtime, baseline_key(row).second)};
      for (const auto& [name, count] : {std::pair{"sends", &ExactCounts::sends},
                                        {"misses", &ExactCounts::misses},
                                        {"probes", &ExactCounts::probes},
                                        {"bytes", &ExactCounts::bytes}}) {
        key.measure = name;
        // A workload's sends are fixed, and a program's probes are not counted.
        const bool is_followed =
            row.counts && (key.measure == "sends" ? row.counts_may_vary && row.counts->sends > 0
                                                  : key.measure != "probes" || !row.counts_may_vary);
        if (is_followed)
          add_point(key, !row.counts_may_vary, {result, static_cast<double>(*row.counts.*count)});
      }
      key.settings = fmt::format("{}; against {}", settings_of(row), settings_of(reference_among(sides)));
      key.against = reference_among(sides).side;
      if (row.find(kCost) && comparison.instrument)
        key.variant += fmt::format(", instrument {}", *comparison.instrument);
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

std::vector<std::string> TrendBuilder::commits() const {
  std::vector<std::string> all;
  for (const TrendResult& result : results_) {
    if (result.origin.commit) all.push_back(*result.origin.commit);
  }
  return all;
}

// An old commit may have been measured after a new one, and commits may have equal or misleading dates. So
// the results are sorted by date, then reordered by their saved commit depths, and finally by git's current
// `history`.
Trend TrendBuilder::finish(std::span<const std::string> history) && {
  std::vector<std::size_t> order(results_.size()), places(results_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    const auto& [file, origin, failures] = results_[index];
    return std::tuple{origin.commit_date ? origin.commit_date : origin.date, origin.date, file.size(), file};
  });
  reorder(order, [&](std::size_t index) { return results_[index].origin.commit_depth; });
  std::map<std::optional<std::string>, std::optional<std::size_t>> ages;
  for (std::size_t place = 0; place < history.size(); ++place) ages[history[place]] = place;
  reorder(order, [&](std::size_t index) { return ages[results_[index].origin.commit]; });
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
  return trend;
}

}  // namespace impel
