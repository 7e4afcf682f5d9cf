#include "server/service/ramp_gauges.h"

namespace impel {

std::vector<prometheus::MetricFamily> no_ramp_gauges() {
  using prometheus::MetricType::Gauge;
  return {{"impel_ramp_sustained_rate", "The highest load that it has sustained, per second or in senders.",
           Gauge},
          {"impel_ramp_offered_rate", "The load of the current step; 0 once the ramp has ended.", Gauge},
          {"impel_ramp_achieved_rate", "How much of that load was achieved.", Gauge},
          {"impel_ramp_finished", "1 if the ramp ran to its end, 0 if these are its figures so far.", Gauge}};
}

void update_ramp_gauges(std::vector<prometheus::MetricFamily>& families, const Ramp& ramp, const RampRow& row,
                        bool is_running, Labels labels) {
  const Labels::value_type role{"role", ramp.role};
  labels.insert(labels.end(), {{"side", row.side}, role});
  const auto last = std::ranges::find(row.steps, ramp.last_offered, &RampStep::offered);
  const RampStep current = is_running && last != row.steps.end() ? *last : RampStep{};
  const std::array<std::optional<double>, 4> values{row.sustained, current.offered, current.achieved,
                                                    ramp.finished};
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::erase_if(families[i].metric,
                  [&](const prometheus::ClientMetric& old) { return old.label.back() == role; });
    if (values[i]) families[i].metric.push_back(plain_metric(*values[i], labels));
  }
}

}  // namespace impel
