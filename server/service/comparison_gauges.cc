#include "server/service/comparison_gauges.h"

#include <algorithm>

namespace impel {
namespace {

struct ComparedSide {
  const Comparison& comparison;
  const Row& row;
  const Row& first;
  bool finished;
};

using GaugeValue = std::optional<double>;

template <std::uint64_t ExactCounts::* count>
GaugeValue exact_count(const ComparedSide& side) {
  return side.row.counts ? GaugeValue{*side.row.counts.*count} : std::nullopt;
}

GaugeValue is_recommended(const ComparedSide& side) {
  const auto answer = std::ranges::find(side.comparison.answer, side.row.workload, &Answer::workload);
  return answer != side.comparison.answer.end() && answer->recommended == side.row.side;
}

struct SideGauge {
  const char* name;
  const char* help;
  GaugeValue (*of)(const ComparedSide&);
};

constexpr SideGauge kSideGauges[] = {
    {"impel_comparison_finished", "1 if the comparison ran to its end, 0 if these are its figures so far.",
     [](const ComparedSide& side) { return GaugeValue{side.finished}; }},
    {"impel_comparison_recommended", "1 if this is the one to choose for the scenario.", is_recommended},
    {"impel_comparison_best", "1 if this is a good trade between time and memory.",
     [](const ComparedSide& side) { return GaugeValue{side.row.best}; }},
    {"impel_comparison_passed", "1 if this gave no wrong answer and missed no threshold.",
     [](const ComparedSide& side) { return GaugeValue{side.row.passed()}; }},
    {"impel_comparison_margin", "How far a ratio may be from 1 and count as the same.",
     [](const ComparedSide& side) { return GaugeValue{side.comparison.margin}; }},
    {"impel_comparison_sends", "Messages sent in the counting pass.", exact_count<&ExactCounts::sends>},
    {"impel_comparison_cache_misses", "Cache misses in that pass.", exact_count<&ExactCounts::misses>},
    {"impel_comparison_cache_probes", "Cache slots looked at in that pass.",
     exact_count<&ExactCounts::probes>},
    {"impel_comparison_cache_growths", "Cache tables grown in that pass.",
     exact_count<&ExactCounts::growths>},
    {"impel_comparison_cache_flushes", "Cache tables emptied or trimmed in that pass.",
     exact_count<&ExactCounts::flushes>},
    {"impel_comparison_cache_bytes", "Size of the cache tables after that pass.",
     exact_count<&ExactCounts::bytes>},
};

// With too few blocks, a judgement's bounds are only the range of the ratios and not a confidence interval.
template <double Judgement::* bound>
GaugeValue interval_bound(const ComparedSide&, const Measurement& measurement) {
  const auto& judgement = measurement.judgement;
  return judgement && judgement->has_interval() ? GaugeValue{*judgement.*bound} : std::nullopt;
}

GaugeValue time_ratio(const ComparedSide& side, const Measurement& measurement) {
  if (&side.row == &side.first && !side.row.did_other_work) return 1;
  return measurement.judgement ? GaugeValue{measurement.judgement->ratio} : std::nullopt;
}

struct MeasureGauge {
  const char* name;
  const char* help;
  GaugeValue (*of)(const ComparedSide&, const Measurement&);
};

constexpr MeasureGauge kMeasureGauges[] = {
    {"impel_comparison_time_seconds", "The median of the measure.",
     [](const ComparedSide&, const Measurement& measurement) {
       return GaugeValue{measurement.ns.median / 1e9};
     }},
    {"impel_comparison_ratio", "The time over that of the one named in against.", time_ratio},
    {"impel_comparison_ratio_low", "The lower end of the ratio's interval.", interval_bound<&Judgement::low>},
    {"impel_comparison_ratio_high", "The upper end of the ratio's interval.",
     interval_bound<&Judgement::high>},
};

Labels with_label(Labels labels, std::string name, std::string value) {
  labels.push_back({std::move(name), std::move(value)});
  return labels;
}

}  // namespace

std::vector<prometheus::MetricFamily> no_comparison_gauges() {
  using prometheus::MetricType::Gauge;
  std::vector<prometheus::MetricFamily> families;
  for (const SideGauge& gauge : kSideGauges) families.push_back({gauge.name, gauge.help, Gauge});
  for (const MeasureGauge& gauge : kMeasureGauges) families.push_back({gauge.name, gauge.help, Gauge});
  families.push_back(
      {"impel_comparison_verdict", "1 for the verdict on the ratio, and 0 for the others.", Gauge});
  return families;
}

std::vector<prometheus::MetricFamily> comparison_gauges(const Comparison& comparison, const Row& row,
                                                        const Row& first, bool finished, Labels labels) {
  const ComparedSide side{comparison, row, first, finished};
  labels.insert(labels.end(), {{"side", row.side}, {"against", first.side}});
  std::vector<prometheus::MetricFamily> families = no_comparison_gauges();
  const auto add = [&](std::size_t family, GaugeValue value, const Labels& its_labels) {
    if (value) families[family].metric.push_back(plain_metric(*value, its_labels));
  };
  for (std::size_t i = 0; i < std::size(kSideGauges); ++i) add(i, kSideGauges[i].of(side), labels);
  for (const Measurement& measurement : row.measurements) {
    const Labels measured = with_label(labels, "measure", measurement.metric);
    for (std::size_t i = 0; i < std::size(kMeasureGauges); ++i)
      add(std::size(kSideGauges) + i, kMeasureGauges[i].of(side, measurement), measured);
    if (!measurement.judgement) continue;
    for (const Verdict verdict : {Verdict::inconclusive, Verdict::same, Verdict::faster, Verdict::slower})
      add(families.size() - 1, measurement.judgement->verdict == verdict,
          with_label(measured, "verdict", name_of(verdict)));
  }
  return families;
}

}  // namespace impel
