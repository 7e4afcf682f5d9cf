#include <nlohmann/json.hpp>

#include "server/report/report.h"

namespace impel {

std::string as_json(const Report& report) {
  constexpr std::array kOutcomeNames{"passed", "skipped", "inconclusive", "failed", "error"};
  nlohmann::json json = report.comparison;
  json["passed"] = report.worst_outcome() < Check::Outcome::failed;
  json["fail_if_slower"] = report.fail_if_slower;
  json["tolerance"] = report.baseline ? nlohmann::json(report.baseline->gate.tolerance) : nullptr;
  json["gate"] = report.baseline ? nlohmann::json(report.baseline->gate.counts) : nullptr;
  for (const auto& [workload, side, name, outcome, detail] : report.checks()) {
    json["checks"].push_back({{"workload", workload},
                              {"side", side},
                              {"name", name},
                              {"outcome", kOutcomeNames[static_cast<std::size_t>(outcome)]},
                              {"detail", detail}});
  }
  // A workload or runtime may be named after a file, whose name need not be UTF-8.
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace impel
