#include "workloads/scenario/settings.h"

#include <fmt/format.h>

#include "workloads/base/input_error.h"
#include "workloads/input/fields.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/scenario/scenario.h"

namespace impel {
namespace {

// Under whatever spelling the table has it. It is added if it is absent.
Json& value_under(Json& table, const std::string& key) {
  if (!table.is_object()) table = Json::object();
  for (auto entry = table.begin(); entry != table.end(); ++entry) {
    if (plain_key(entry.key()) == key) return *entry;
  }
  return table[key];
}

Json value_of_setting(const std::string& text) try {
  if (folded(text).empty()) return nullptr;
  const Document document = parse_toml_or_json("value = " + text, "");
  return document.root->size() == 1 ? document.root->front() : Json(text);
} catch (const InputError&) {
  return text;
}

std::vector<Json*> groups_with_role(Json& written, const std::string& role) {
  Json& groups = value_under(written, "threads");
  if (!groups.is_array()) groups = Json::array({groups.is_null() ? Json::object() : groups});
  std::vector<Json*> found;
  for (Json& group : groups) {
    const Json& its_role = value_under(group, "role");
    if ((its_role.is_string() ? folded(its_role.get<std::string>()) : "send") == role)
      found.push_back(&group);
  }
  return found;
}

}  // namespace

void apply_setting(Json& written, const std::string& name, const std::string& setting) {
  const auto refusal = [&](const std::string& why) {
    return InputError{fmt::format("--set {}: {}", in_quotes(setting), why)};
  };
  const std::size_t equals = setting.find('=');
  if (equals == setting.npos) throw refusal("expected KEY=VALUE, as in attach.rate=5000");
  const std::string path = plain_key(setting.substr(0, equals));
  const Json value = value_of_setting(setting.substr(equals + 1));
  const std::size_t dot = path.find('.');
  const std::string table = path.substr(0, dot), key = path.substr(dot + 1);
  if (table == "threads") throw refusal("name the threads by their role, as in send.count=2");
  if (dot == path.npos) {
    value_under(written, path) = value;
    return;
  }
  std::vector<std::string> tables{"classes", "sends", "exact", "thresholds"};
  // "classes" is a role too, whose threads have only these two keys.
  const bool is_role =
      std::ranges::count(kRoleNames, table) > 0 && (table != "classes" || key == "rate" || key == "count");
  if (is_role) {
    const std::vector<Json*> groups = groups_with_role(written, table);
    if (groups.empty())
      throw refusal(fmt::format("{} has no threads with the role {}", in_quotes(name), table));
    const bool has_unit = key == "rate" && value.is_string();
    for (Json* group : groups)
      value_under(*group, key) =
          has_unit ? Json(parse_named("--set " + path, value.get<std::string>(), parse_rate)) : value;
  } else if (std::ranges::count(tables, table) > 0) {
    value_under(value_under(written, table), key) = value;
  } else {
    std::ranges::copy_if(std::vector<std::string>{kRoleNames.begin(), kRoleNames.end()},
                         std::back_inserter(tables),
                         [](const std::string& role) { return role != "classes"; });
    throw refusal(unknown_name("table or role", table, tables));
  }
}

}  // namespace impel
