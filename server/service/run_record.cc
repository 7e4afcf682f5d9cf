#include "server/service/run_record.h"

#include <algorithm>

namespace impel {
namespace {

constexpr std::pair<const char*, std::string RunRecord::*> kOptionalTexts[] = {
    {"reason", &RunRecord::reason},
    {"started_at", &RunRecord::started_at},
    {"finished_at", &RunRecord::finished_at}};
constexpr std::pair<const char*, nlohmann::json RunRecord::*> kOptionalObjects[] = {
    {"headline", &RunRecord::headline}, {"result", &RunRecord::result}};

}  // namespace

RunState run_state_named(std::string_view name) {
  const auto* found = std::ranges::find(kRunStateNames, name);
  if (found == kRunStateNames.end()) throw std::runtime_error("unknown state " + std::string{name});
  return static_cast<RunState>(found - kRunStateNames.begin());
}

void to_json(nlohmann::json& json, const RunRecord& record) {
  json = {{"format", kRunRecordFormat},     {"id", record.id},
          {"number", record.number},        {"kind", record.kind},
          {"state", name_of(record.state)}, {"submitted_at", record.submitted_at},
          {"request", record.request}};
  for (const auto& [key, member] : kOptionalTexts) {
    if (!(record.*member).empty()) json[key] = record.*member;
  }
  for (const auto& [key, member] : kOptionalObjects) {
    if (!(record.*member).is_null()) json[key] = record.*member;
  }
}

void from_json(const nlohmann::json& json, RunRecord& record) {
  if (json.at("format") != kRunRecordFormat) throw std::runtime_error("it is in another version's format");
  json.at("id").get_to(record.id);
  json.at("number").get_to(record.number);
  json.at("kind").get_to(record.kind);
  record.state = run_state_named(json.at("state").get<std::string>());
  json.at("submitted_at").get_to(record.submitted_at);
  record.request = json.at("request").get<nlohmann::json::object_t>();
  for (const auto& [key, member] : kOptionalTexts) record.*member = json.value(key, "");
  for (const auto& [key, member] : kOptionalObjects) {
    record.*member = json.contains(key) ? nlohmann::json(json[key].get<nlohmann::json::object_t>()) : nullptr;
  }
}

}  // namespace impel
