// Many saved comparisons, as series over commits. docs/tracking.md explains the method.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "workloads/compare/comparison.h"
#include "workloads/tracking/steps.h"

namespace impel {

inline constexpr int kTrendFormat = 1;

struct TrendResult {
  std::string file;
  Origin origin;
  std::vector<std::string> failures;
};
BOOST_DESCRIBE_STRUCT(TrendResult, (), (file, origin, failures))

struct TrendPoint {
  std::size_t result = 0;  // its place among the trend's
  double value = 0;
  std::optional<double> low, high;  // a ratio's interval
};
BOOST_DESCRIBE_STRUCT(TrendPoint, (), (result, value, low, high))

// What must be the same for two figures to be in one series.
struct SeriesKey {
  std::string workload;
  std::string variant;  // its digest, seed and passes
  std::string side;
  std::string settings;  // the runtime, options and threads behind the names of the side and its reference
  std::string measure;   // a count, or a name from metrics.h
  std::optional<std::string> against;  // these two are a ratio's
  std::optional<std::string> machine;

  auto operator<=>(const SeriesKey&) const = default;
};
BOOST_DESCRIBE_STRUCT(SeriesKey, (), (workload, variant, side, settings, measure, against, machine))

struct TrendSeries : SeriesKey {
  bool is_exact = false;
  std::vector<TrendPoint> points;
  std::vector<Step> steps;  // their places are among the points
};
BOOST_DESCRIBE_STRUCT(TrendSeries, (SeriesKey), (is_exact, points, steps))

struct Trend {
  std::vector<TrendResult> results;  // oldest first
  std::vector<TrendSeries> series;
  std::vector<std::string> notes;  // server/report writes these
};
BOOST_DESCRIBE_STRUCT(Trend, (), (results, series, notes))

// Keeps only the figures that a trend needs, since a result may be large.
class TrendBuilder {
 public:
  void add(const std::string& file, const Comparison& comparison, std::vector<std::string> failures);
  [[nodiscard]] std::vector<std::string> commits() const;
  // `history` has as many of those commits as git knows, each after its ancestors.
  [[nodiscard]] Trend finish(std::span<const std::string> history) &&;

 private:
  void add_point(const SeriesKey& key, bool is_exact, TrendPoint point);

  std::vector<TrendResult> results_;
  std::map<SeriesKey, TrendSeries> series_;
};

}  // namespace impel
