#include "workloads/input/json.h"
#include "server/report/report.h"
#include "workloads/base/input_error.h"

namespace impel {
namespace {

constexpr std::array<std::string_view, 5> kOutcomeNames{"passed", "skipped", "inconclusive", "failed",
                                                        "error"};

}  // namespace

void to_json(Json& json, const Check& check) {
  json = {{"workload", check.workload},
          {"side", check.side},
          {"name", check.name},
          {"outcome", kOutcomeNames[static_cast<std::size_t>(check.outcome)]},
          {"detail", check.detail}};
}

void from_json(const Json& json, Check& check) {
  const auto* outcome = std::ranges::find(kOutcomeNames, json.at("outcome").get<std::string>());
  if (outcome == kOutcomeNames.end())
    throw InputError{"a check has the unknown outcome " + json["outcome"].dump()};
  check = {json.at("workload"), json.at("side"), json.at("name"),
           static_cast<Check::Outcome>(outcome - kOutcomeNames.begin()), json.at("detail")};
}

std::string as_json(const Report& report) {
  nlohmann::json json = report.comparison;
  json["passed"] = report.worst_outcome() < Check::Outcome::failed;
  json["fail_if_slower"] = report.fail_if_slower;
  json["fail_if_unsettled"] = report.fail_if_unsettled;
  json["tolerance"] = report.baseline ? nlohmann::json(report.baseline->gate.tolerance) : nullptr;
  json["gate"] = report.baseline ? nlohmann::json(report.baseline->gate.counts) : nullptr;
  json["checks"] = report.checks();
  return json_text(json, 1) + '\n';
}

}  // namespace impel
