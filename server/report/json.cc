#include "workloads/input/json.h"
#include "server/report/report.h"

namespace impel {

std::string as_json(const Report& report) {
  constexpr std::array kOutcomeNames{"passed", "skipped", "inconclusive", "failed", "error"};
  nlohmann::json json = report.comparison;
  json["passed"] = report.worst_outcome() < Check::Outcome::failed;
  json["fail_if_slower"] = report.fail_if_slower;
  json["fail_if_unsettled"] = report.fail_if_unsettled;
  json["tolerance"] = report.baseline ? nlohmann::json(report.baseline->gate.tolerance) : nullptr;
  json["gate"] = report.baseline ? nlohmann::json(report.baseline->gate.counts) : nullptr;
  for (const auto& [workload, side, name, outcome, detail] : report.checks()) {
    json["checks"].push_back({{"workload", workload},
                              {"side", side},
                              {"name", name},
                              {"outcome", kOutcomeNames[static_cast<std::size_t>(outcome)]},
                              {"detail", detail}});
  }
  return json_text(json, 1) + '\n';
}

}  // namespace impel
