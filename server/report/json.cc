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
  const auto* outcome = std::ranges::find(kOutcomeNames, value_at<std::string>(json, "outcome"));
  if (outcome == kOutcomeNames.end())
    throw InputError{"a check has the unknown outcome " + json["outcome"].dump()};
  const auto text = [&](const char* key) { return value_at<std::string>(json, key); };
  check = {text("workload"), text("side"), text("name"),
           static_cast<Outcome>(outcome - kOutcomeNames.begin()), text("detail")};
}

std::string as_json(const Report& report) {
  nlohmann::json json = report.comparison;
  json["passed"] = report.worst_outcome() < Outcome::failed;
  json["undecided"] = report.worst_outcome() == Outcome::unanswered;
  json["fail_if_slower"] = report.gates.fail_if_slower;
  json["fail_if_unsettled"] = report.gates.fail_if_unsettled;
  json["tolerance"] = report.gates.baseline ? nlohmann::json(report.gates.baseline->gate.tolerance) : nullptr;
  json["gate"] = report.gates.baseline ? nlohmann::json(report.gates.baseline->gate.counts) : nullptr;
  json["first_build"] = report.gates.baseline ? report.gates.baseline->first_build : std::nullopt;
  json["checks"] = report.checks;
  return json_text(json, 1) + '\n';
}

}  // namespace impel
