#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "workloads/model/sample.h"

namespace impel {

inline constexpr int kTimelineFormat = 1;

// Extends `sum` over the interval that follows it.
Sample& operator+=(Sample& sum, const Sample& later);

// A whole run's samples in bounded space: whenever there are too many, neighbours are merged in pairs.
// Histograms merge exactly, so a merged sample's percentiles are true ones, not averages of percentiles.
class Timeline {
 public:
  static constexpr std::size_t kMostSamples = 160;

  void add(const Sample& sample);

  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<Sample> samples_;
  std::size_t stride_ = 1;   // how many of the run's samples each of these holds
  std::size_t in_last_ = 1;  // how many the last holds so far
};

// {"format": 1, "samples": [...]}, with each histogram's percentiles but not its buckets.
void to_json(nlohmann::json& json, const Timeline& timeline);

}  // namespace impel
