#include "server/report/phrases.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/compare/choice.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

struct MetricWords {
  std::string_view name, title;
  std::string_view phrase;  // completes "takes 5% more time"
};

constexpr MetricWords kMetricWords[] = {
    {kCost, "time per send", "per send"},
    {"latency_p99", "p99 latency", "over its slowest sends"},
    {"paced_latency_p99", "p99 paced latency", "over its most delayed sends"},
    {"attach", "attach", "to attach a category"},
    {"swizzle", "swizzle", "to swizzle a method"},
    {"association_read", "association read", "to read an associated object"},
    {"association_write", "association write", "to set an associated object"},
    {"class_lifecycle", "class life cycle", "to make and dispose of a class"},
    {"weak", "weak reference", "over a weak reference"},
    {"synchronized", "@synchronized", "over @synchronized"},
    {kThroughput, "throughput", "per send, stalls included,"},
    {kCpuTime, "CPU time", "per run"},
    {kWallTime, "wall time", "from start to end"},
    {kPeakMemory, "peak memory", ""},
    {"per_op", "time per operation", "per operation"},
    {"bytes", "memory", ""},
};
static_assert(std::ranges::equal(kMetricWords, kMetrics, {}, &MetricWords::name, &Metric::name));

MetricWords words_for(std::string_view metric) {
  const auto* found = std::ranges::find(kMetricWords, metric, &MetricWords::name);
  return found == std::end(kMetricWords) ? MetricWords{metric, metric, metric} : *found;
}

// The interval in brackets. It is omitted if both ends round to the same figure, which would overstate the
// precision.
std::string in_brackets(const Judgement& judgement, const std::string& low, const std::string& high) {
  if (judgement.within_timer_steps) return " (only a step or two of the timer)";
  return low == high ? "" : fmt::format(" ({} to {})", low, high);
}

std::string takes_in_proportion(const Row& side, const Measurement& measurement, const std::string& first) {
  const Judgement& judgement = *measurement.judgement;
  const auto [ratio, low, high] = std::tuple{judgement.ratio, judgement.low, judgement.high};
  const bool is_memory = measurement.metric == kPeakMemory;
  std::string what{words_for(measurement.metric).phrase};
  if (measurement.metric == kThroughput && side.threads == 0) what = "per operation";
  if (measurement.metric == kCost && side.added_seconds) what = "per lookup";
  if (ratio >= 2) {
    return fmt::format("{} {:.1f} times as {} as {}{}", is_memory ? "needs" : "takes", ratio,
                       is_memory ? "much memory" : "long " + what, first,
                       in_brackets(judgement, fmt::format("{:.1f}", low), fmt::format("{:.1f}", high)));
  }
  const double sign = ratio < 1 ? -1 : 1;
  what = is_memory ? "memory" : (measurement.metric == kCpuTime ? "CPU time " : "time ") + what;
  return fmt::format("{} {} {} {} than {}{}", is_memory ? "needs" : "takes", percent(sign * (ratio - 1)),
                     ratio < 1 ? "less" : "more", what, first,
                     in_brackets(judgement, percent(sign * ((ratio < 1 ? high : low) - 1)),
                                 percent(sign * ((ratio < 1 ? low : high) - 1))));
}

std::string rough_count(std::uint64_t count) {
  const double millions = static_cast<double>(count) / 1e6;
  if (millions < 1) return fmt::format("{}", fmt::group_digits(count));
  return fmt::format("{:.{}f} million", millions, millions < 10 ? 1 : 0);
}

std::string median_of(const Row& row, const char* metric) {
  return format_value(metric, row.find(metric)->ns.median);
}

}  // namespace

std::string metric_title(std::string_view name) { return std::string{words_for(name).title}; }

std::string metric_title(std::string_view name, const Row& row) {
  return name == kCost && row.added_seconds ? "time per lookup" : metric_title(name);
}

std::string format_value(std::string_view metric, double value) {
  if (is_in_bytes(metric)) return format_kilobytes(value);
  if (metric == kThroughput) return format_count(std::round(1e9 / value)) + "/s";
  return metric == kCpuTime || metric == kWallTime ? format_milliseconds(value * 1e-9)
                                                   : format_time(value * 1e-9);
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 4;
  if (names.size() > kMostListed) {
    names[kMostListed - 1] = fmt::format("{} more", names.size() - kMostListed + 1);
    names.resize(kMostListed);
  }
  if (names.size() == 1) return names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string paragraph(std::vector<std::string> sentences) {
  std::erase(sentences, "");
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string counted(std::uint64_t count, std::string_view thing, std::string_view plural_ending) {
  return fmt::format("{} {}{}", fmt::group_digits(count), thing, count == 1 ? "" : plural_ending);
}

std::string how_often(std::uint64_t count) { return count == 1 ? "once" : fmt::format("{} times", count); }

std::string percent(double fraction) {
  return fmt::format("{:.{}f}%", fraction * 100, std::abs(fraction) < 0.0995 ? 1 : 0);
}

std::string bound_of(double low, double high) {
  const double reach = std::max({high - 1, 1 - low, 0.001});
  return percent(reach < 0.099 ? std::ceil(reach * 1000) / 1000 : std::ceil(reach * 100) / 100);
}

std::string takes(const Row& side, const Measurement& measurement, const Row& first) {
  const std::string words = takes_in_proportion(side, measurement, first.side);
  if (measurement.metric == kCost && side.added_seconds) {
    return fmt::format("{}, {} an estimated {} {} over the recorded program's {} sends", words,
                       is_little_for_the_program(side) ? "but that is little: only" : "or",
                       rough_time(std::abs(*side.added_seconds)), *side.added_seconds < 0 ? "less" : "more",
                       rough_count(side.recorded_sends.value_or(0)));
  }
  // The absolute values are added only for throughput and a program's measures, where they are meaningful
  // alone.
  if (!first.find(measurement.metric) || (!first.find(kCpuTime) && measurement.metric != kThroughput))
    return words;
  return fmt::format("{}, with a median of {} against {}", words,
                     format_value(measurement.metric, measurement.ns.median),
                     median_of(first, measurement.metric.c_str()));
}

std::string memory_of(const Row& side, const Row& other) {
  if (side.find(kPeakMemory)) {
    const std::string ours = median_of(side, kPeakMemory);
    if (!other.find(kPeakMemory)) return fmt::format("needs {} of memory", ours);
    const std::string theirs = median_of(other, kPeakMemory);
    return ours == theirs ? fmt::format("needs the same {} of memory", ours)
                          : fmt::format("needs {} of memory against {}", ours, theirs);
  }
  const bool exact = side.counts && other.counts;
  if (!exact && !(side.runtime_bytes && other.runtime_bytes)) return "was not weighed";
  const auto bytes = [&](const Row& row) {
    return format_bytes(exact ? static_cast<double>(row.counts->bytes) : *row.runtime_bytes);
  };
  if (bytes(side) == bytes(other))
    return fmt::format("needs the same {} {}", bytes(side), exact ? "for its caches" : "of memory");
  return fmt::format("needs {}{} {} against {}", exact ? "" : "about ", bytes(side),
                     exact ? "for its caches" : "of memory", bytes(other));
}

std::string rough_time(double seconds) {
  const double milliseconds = seconds * 1000;
  return fmt::format("{:.{}f} ms", milliseconds, milliseconds < 0.095 ? 3 : milliseconds < 9.95 ? 1 : 0);
}

}  // namespace impel
