#include "server/service/timeline.h"

#include <nlohmann/json.hpp>

namespace impel {

Sample& operator+=(Sample& sum, const Sample& later) {
  Sample merged = later;
  merged.interval_seconds += sum.interval_seconds;
  merged.counts += sum.counts;
  merged.timings += sum.timings;
  if (sum.cache) merged.cache = later.cache ? (*sum.cache += *later.cache) : *sum.cache;
  return sum = std::move(merged);
}

void Timeline::add(const Sample& sample) {
  if (in_last_ < stride_) {
    samples_.back() += sample;
    ++in_last_;
    return;
  }
  if (samples_.size() == kMostSamples) {
    for (std::size_t i = 0; i < kMostSamples / 2; ++i) {
      samples_[2 * i] += samples_[2 * i + 1];
      std::swap(samples_[i], samples_[2 * i]);
    }
    samples_.resize(kMostSamples / 2);
    stride_ *= 2;
  }
  samples_.push_back(sample);
  in_last_ = 1;
}

void to_json(nlohmann::json& json, const Timeline& timeline) {
  json = {{"format", kTimelineFormat}, {"samples", nlohmann::json::array()}};
  for (nlohmann::json sample : timeline.samples()) {
    for (auto& histogram : sample["timings"]) histogram.erase("buckets");
    json["samples"].push_back(std::move(sample));
  }
}

}  // namespace impel
