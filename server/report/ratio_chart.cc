#include "server/report/ratio_chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/base/text.h"
#include "server/report/phrases.h"
#include "workloads/compare/choice.h"
#include "workloads/compare/metrics.h"
#include "workloads/trace/builder.h"

namespace impel {

double RatioChart::place_of(double ratio) const {
  return std::clamp(std::log(ratio / least) / std::log(most / least), 0.0, 1.0);
}

std::string RatioChart::as_text(std::string_view indent) const {
  constexpr std::size_t kWidth = 45;
  const auto column = [&](double ratio) {
    return static_cast<std::size_t>(std::lround(place_of(ratio) * (kWidth - 1)));
  };
  TextTable table{"lll"};
  for (const auto& [label, judgement, metric] : bars) {
    std::string line(kWidth, ' ');
    line[column(1 / (1 + margin))] = line[column(1 + margin)] = ':';
    line[column(1)] = '|';
    std::fill(&line[column(judgement.low)], &line[column(judgement.high)] + 1, '=');
    line[column(judgement.ratio)] = 'o';
    table.add({label, line, change_in_words(judgement, metric)});
  }
  table.add({"", fmt::format("{:<{}}more time", "less time", kWidth - 9),
             fmt::format("| no change, : margin of {:g}%, = interval", margin * 100)});
  return table.render(indent);
}

RatioChart ratio_chart_of(std::span<const Row> sides, double margin) {
  const std::vector<Candidate> candidates = candidates_of(sides);
  const Candidate& first = reference_candidate(candidates);
  const std::string main = first.time ? first.time->metric : kCost;
  RatioChart chart{
      clean_text(fmt::format("{}, against {}",
                             main == kCost ? (first.row->added_seconds ? "Time per lookup" : "Time per send")
                             : main == kThroughput ? "Time per operation"
                             : main == kCpuTime    ? "CPU time per run"
                                                   : "Time in " + metric_title(main),
                             first.row->side)),
      {},
      margin,
      1 / (1 + margin),
      1 + margin};
  for (const Row& row : sides) {
    for (const Measurement& measurement : row.measurements) {
      const auto& judgement = measurement.judgement;
      if (!judgement) continue;
      // Throughput normally mirrors the cost. It gets a bar of its own only if it differs, as after a stall.
      const Measurement* cost = row.find(kCost);
      const bool repeats = measurement.metric == kThroughput && cost && cost->judgement &&
                           cost->judgement->verdict == judgement->verdict &&
                           judgement->low < cost->judgement->high * (1 + margin);
      const bool differs = judgement->verdict == Verdict::faster || judgement->verdict == Verdict::slower;
      if (measurement.metric != main && (!differs || repeats)) continue;
      chart.bars.push_back(
          {clean_text(measurement.metric == main
                          ? row.side
                          : row.side + ", " +
                                (measurement.metric == kThroughput ? "stalls included"
                                                                   : metric_title(measurement.metric))),
           *judgement, measurement.metric});
      chart.least = std::min(chart.least, judgement->low);
      chart.most = std::max(chart.most, judgement->high);
    }
  }
  const double border = std::max(std::pow(chart.most / chart.least, 0.05), 1.001);
  chart.least /= border;
  chart.most *= border;
  return chart;
}

const char* verdict_word(const Judgement& judgement, std::string_view metric) {
  if (is_in_bytes(metric) && judgement.verdict == Verdict::slower) return "larger";
  if (is_in_bytes(metric) && judgement.verdict == Verdict::faster) return "smaller";
  return name_of(judgement.verdict);
}

std::string verdict_in_words(const Judgement& judgement, std::string_view metric) {
  const bool is_real = judgement.verdict == Verdict::same && (judgement.low > 1 || judgement.high < 1);
  return std::string{verdict_word(judgement, metric)} + (is_real ? " (a real but small difference)" : "");
}

std::string format_interval(const Judgement& judgement) {
  if (judgement.too_few_blocks) return "too few runs";
  if (judgement.within_timer_steps) return "within two timer steps";
  return fmt::format("{:.3f} to {:.3f}", judgement.low, judgement.high);
}

std::string change_in_words(const Judgement& judgement, std::string_view metric) {
  const auto change = [](double ratio) {
    return fmt::format("{:+.{}f}%", (ratio - 1) * 100, ratio < 2 ? 1 : 0);
  };
  if (judgement.too_few_blocks) return change(judgement.ratio) + ", from too few runs to tell";
  if (judgement.within_timer_steps)
    return fmt::format("{}, within two timer steps", verdict_word(judgement, metric));
  if (change(judgement.low) == change(judgement.high))
    return change(judgement.ratio) + ' ' + verdict_word(judgement, metric);
  return fmt::format("{} ({} to {}) {}", change(judgement.ratio), change(judgement.low),
                     change(judgement.high), verdict_word(judgement, metric));
}

}  // namespace impel
