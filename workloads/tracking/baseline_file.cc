// The file that --save-baseline writes.
#include <fmt/format.h>

#include <set>

#include "workloads/base/input_error.h"
#include "workloads/input/fields.h"
#include "workloads/tracking/baseline.h"

namespace impel {
namespace {

// A baseline's row has its keys in this order.
void for_each_baseline_key(auto& row, auto visit) {
  visit("workload", row.workload);
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (option.effect == RuntimeOption::Effect::on_counts) visit(option.key, row.options.*option.value);
  }
  for_each_member(row.counts, visit);
  visit("seed", row.seed);
  visit("passes", row.passes);
  visit("workload_digest", row.workload_digest);
}

MessageCounts read_messages(Fields& row) {
  const Json* messages = row.take("messages");
  if (messages == nullptr) return {};
  row.expect(messages->is_object() && std::ranges::all_of(*messages, &Json::is_number_unsigned), "messages",
             "a table of counts", *messages);
  return *messages;
}

}  // namespace

// Writes one line per row, followed by one line for each of the row's messages.
std::string format_baseline(const Baseline& baseline) {
  std::vector<std::string> lines;
  for (const auto& row : baseline) {
    std::vector<std::string> members;
    for_each_baseline_key(row, [&](const char* key, const Json& value) {
      if (!value.is_null()) members.push_back(fmt::format("\"{}\": {}", key, json_text(value)));
    });
    if (!row.uncounted.empty()) members.push_back("\"uncounted\": " + json_text(row.uncounted));
    std::vector<std::string> messages;
    for (const auto& [message, sends] : row.messages)
      messages.push_back(fmt::format("\n      {}: {}", json_text(message), sends));
    if (!messages.empty()) members.push_back(fmt::format("\"messages\": {{{}}}", fmt::join(messages, ",")));
    lines.push_back(fmt::format("    {{{}}}", fmt::join(members, ", ")));
  }
  return fmt::format("{{\n  \"kind\": \"baseline\",\n  \"format\": {},\n  \"rows\": [\n{}\n  ]\n}}\n",
                     kBaselineFormat, fmt::join(lines, ",\n"));
}

Baseline parse_baseline(std::string_view text, const std::string& source) {
  const Document document = parse_json(text, source);
  if (document.root->contains("machine") || document.root->contains("messages"))
    throw InputError{source + ": this is a report; a baseline comes from --save-baseline"};
  check_format(*document.root, source + ":", kBaselineFormat);
  Fields file{document, {"kind", "format", "rows"}};
  file.require<unsigned>("format");
  if (!file.has("rows")) file.refuse("", "it has no rows; a baseline comes from --save-baseline");

  BaselineRow row;
  Fields::Names keys{"messages", "uncounted"};
  for_each_baseline_key(row, [&](const char* key, auto&) { keys.emplace_back(key); });
  Baseline baseline;
  std::set<std::pair<std::string, std::string>> seen;
  for (Fields& fields : file.tables("rows", keys)) {
    for_each_baseline_key(row, [&]<typename Value>(std::string key, Value& value) {
      value = key == "passes" ? fields.get<Value>(key) : fields.require<Value>(key);
    });
    row.messages = read_messages(fields);
    const auto uncounted = fields.get<Fields::Names>("uncounted");
    row.uncounted = {uncounted.begin(), uncounted.end()};
    if (!seen.insert(baseline_key(row)).second)
      fields.refuse("", "it repeats the workload and options of an earlier row");
    baseline.push_back(row);
  }
  return baseline;
}

}  // namespace impel
