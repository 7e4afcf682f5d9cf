#include "workloads/tracking/steps.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workloads/compare/statistics.h"

namespace impel {
namespace {

// A step must reduce the squared error by this many times the noise's variance. That is five standard errors.
constexpr double kPriceOfAStep = 25;
// A position whose squared error exceeds the best one's by this many variances is twenty times less likely.
constexpr double kAlmostAsLikely = 6;

double median_in(std::span<const double> values, std::size_t begin, std::size_t end) {
  return quartiles_of({values.begin() + begin, values.begin() + end}).median;
}

// Estimates the noise's standard deviation from the median difference between neighbours, which a few steps
// hardly affect.
double noise_in(std::span<const double> values) {
  constexpr double kMedianOfANormalsSize = 0.6745;
  std::vector<double> differences;
  for (std::size_t i = 1; i < values.size(); ++i) differences.push_back(std::abs(values[i] - values[i - 1]));
  return quartiles_of(differences).median / (kMedianOfANormalsSize * std::numbers::sqrt2);
}

// The median of three removes a lone stray value, and leaves a step where it is.
std::vector<double> without_strays(std::span<const double> values) {
  std::vector<double> smooth;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t begin = std::min(std::max<std::size_t>(i, 1) - 1, values.size() - 3);
    smooth.push_back(median_in(values, begin, begin + 3));
  }
  return smooth;
}

// Returns the index at which each level starts, followed by the end. The partition minimises the sum of
// squared deviations plus `price` per step (Jackson et al., "An algorithm for optimal partitioning of data on
// an interval", 2005).
std::vector<std::size_t> level_bounds(std::span<const double> values, double price) {
  std::vector<double> cheapest(values.size() + 1, INFINITY);
  std::vector<std::size_t> last_start(values.size() + 1);
  cheapest[0] = 0;
  for (std::size_t end = 2; end <= values.size(); ++end) {
    double sum = 0, squares = 0;
    for (std::size_t begin = end; begin-- > 0;) {
      sum += values[begin];
      squares += values[begin] * values[begin];
      const double cost = cheapest[begin] + price + squares - sum * sum / static_cast<double>(end - begin);
      if (end - begin >= 2 && cost < cheapest[end])
        std::tie(cheapest[end], last_start[end]) = std::pair{cost, begin};
    }
  }
  std::vector<std::size_t> bounds{values.size()};
  while (bounds.front() > 0) bounds.insert(bounds.begin(), last_start[bounds.front()]);
  return bounds;
}

// Finds a step's position from the unsmoothed values. Each is clamped between the two levels, to limit
// outliers.
Step place_step(std::span<const double> values, std::size_t begin, std::size_t near, std::size_t end,
                double noise) {
  Step step{near, median_in(values, begin, near), median_in(values, near, end)};
  std::vector<double> costs{0};  // of a step at begin + 1, and so on
  for (std::size_t i = begin + 1; i + 1 < end; ++i) {
    const double value =
        std::clamp(values[i], std::min(step.before, step.after), std::max(step.before, step.after));
    costs.push_back(costs.back() + std::pow(value - step.before, 2) - std::pow(value - step.after, 2));
  }
  const auto best = std::ranges::min_element(costs);
  step.at = step.earliest = step.latest = begin + 1 + (best - costs.begin());
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (costs[i] > *best + kAlmostAsLikely * noise * noise) continue;
    step.earliest = std::min(step.earliest, begin + 1 + i);
    step.latest = std::max(step.latest, begin + 1 + i);
  }
  return step;
}

}  // namespace

std::vector<Step> exact_steps(std::span<const double> values) {
  std::vector<Step> steps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] != values[i - 1]) steps.push_back({i, values[i - 1], values[i], i, i});
  }
  return steps;
}

std::vector<Step> count_steps(std::span<const double> values) {
  constexpr double kLeast = 0.01, kAlways = 0.1;
  constexpr unsigned kTurnsOfAWanderer = 3;
  std::vector<double> logs;
  unsigned turns = 0;
  double last_move = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    logs.push_back(std::log(std::max(values[i], 1.0)));
    if (i == 0 || values[i] == values[i - 1]) continue;
    turns += (values[i] - values[i - 1]) * last_move < 0;
    last_move = values[i] - values[i - 1];
  }
  const double noise = turns >= kTurnsOfAWanderer ? noise_in(logs) : 0;
  const double least = std::clamp(std::sqrt(kPriceOfAStep) * noise, kLeast, kAlways);
  std::vector<Step> steps;
  for (std::size_t start = 0, i = 1; i < values.size(); ++i) {
    const double level = noise > 0 ? median_in(values, start, i) : values[start];
    if (values[i] == level || std::abs(values[i] - level) < least * level) continue;
    steps.push_back({i, level, values[i], i, i});
    start = i;
  }
  return steps;
}

std::vector<Step> noisy_steps(std::span<const double> values, double least_noise, double least_step) {
  if (values.size() < 4) return {};
  std::vector<double> logs;
  for (const double value : values) logs.push_back(std::log(std::max(value, 1e-9)));
  const double noise = std::max({noise_in(logs), least_noise, 1e-6}), least = std::log1p(least_step);
  std::vector<std::size_t> bounds = level_bounds(without_strays(logs), kPriceOfAStep * noise * noise);

  std::vector<Step> steps;
  for (std::size_t i = 1; i + 1 < bounds.size(); ++i) {
    const Step step = place_step(logs, bounds[i - 1], bounds[i], bounds[i + 1], noise);
    if (std::abs(step.after - step.before) >= least) steps.push_back(step);
    bounds[i] = step.at;
  }
  const std::size_t last = logs.size() - 1, start = bounds[bounds.size() - 2];
  if (const double level = median_in(logs, start, last);
      start < last && std::abs(logs[last] - level) > std::max(least, std::sqrt(kPriceOfAStep) * noise))
    steps.push_back({last, level, logs[last], last, last, false});
  for (Step& step : steps)
    std::tie(step.before, step.after) = std::pair{std::exp(step.before), std::exp(step.after)};
  return steps;
}

}  // namespace impel
