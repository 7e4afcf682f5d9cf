// The JSON forms of comparisons, their options and baselines.
#include <fmt/format.h>

#include <set>

#include "workloads/base/input_error.h"
#include "workloads/compare/answer.h"
#include "workloads/compare/baseline.h"
#include "workloads/compare/request.h"
#include "workloads/input/fields.h"
#include "workloads/input/spelling.h"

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

}  // namespace

void to_json(Json& json, const Comparison& comparison) {
  json = {{"format", kComparisonFormat}};
  write_members(json, comparison);
  if (!comparison.program) return;
  for (Json& row : json["rows"]) row["sends"] = row["probes"] = nullptr;
}

void from_json(const Json& json, Comparison& comparison) {
  check_format(json, "comparison", kComparisonFormat);
  read_members(json, comparison);
  if (comparison.rows.empty()) throw InputError{"the comparison has no rows"};
  const auto workloads = comparison.workloads();
  if (std::ranges::any_of(workloads, [&](auto rows) { return rows.size() != workloads.front().size(); }))
    throw InputError{"the comparison is damaged: its workloads have different numbers of rows"};
  if (comparison.answer.empty()) add_answer(comparison);  // version 0.1.0 wrote none
}

void to_json(Json& json, const CompareOptions& options) {
  write_members(json, options);
  for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i)
    json[kRuntimeOptions[i].plural] = options.choices[i];
}

CompareOptions read_compare_options(Fields& request) {
  CompareOptions options;
  Fields::Names keys;
  for (const RuntimeOption& option : kRuntimeOptions) keys.emplace_back(option.plural);
  for_each_member(options, [&](const char* key, auto&) { keys.emplace_back(key); });
  Fields fields = request.table("options", keys);
  for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i)
    options.choices[i] = fields.get<Fields::Names>(keys[i]);
  for_each_member(options, [&](const char* key, auto& value) { value = fields.get(key, value); });
  return options;
}

// A row a line.
std::string format_baseline(const Baseline& baseline) {
  std::vector<std::string> lines;
  for (const auto& row : baseline) {
    std::vector<std::string> members;
    for_each_baseline_key(row, [&](const char* key, const Json& value) {
      if (!value.is_null()) members.push_back(fmt::format("\"{}\": {}", key, json_text(value)));
    });
    lines.push_back(fmt::format("    {{{}}}", fmt::join(members, ", ")));
  }
  return fmt::format("{{\n  \"format\": {},\n  \"rows\": [\n{}\n  ]\n}}\n", kBaselineFormat,
                     fmt::join(lines, ",\n"));
}

Baseline parse_baseline(std::string_view text, const std::string& source) {
  const Document document = parse_json(text, source);
  if (document.root->contains("machine"))
    throw InputError{source + ": this is a report; a baseline comes from --save-baseline"};
  check_format(*document.root, source + ":", kBaselineFormat);
  Fields file{document, {"format", "rows"}};
  file.require<unsigned>("format");
  if (!file.has("rows")) file.refuse("", "it has no rows; a baseline comes from --save-baseline");

  BaselineRow row;
  Fields::Names keys;
  for_each_baseline_key(row, [&](const char* key, auto&) { keys.emplace_back(key); });
  Baseline baseline;
  std::set<std::pair<std::string, std::string>> seen;
  for (Fields& fields : file.tables("rows", keys)) {
    for_each_baseline_key(row, [&]<typename Value>(std::string key, Value& value) {
      value = key == "passes" ? fields.get<Value>(key) : fields.require<Value>(key);
    });
    if (!seen.insert(baseline_key(row)).second)
      fields.refuse("", "it repeats the workload and options of an earlier row");
    baseline.push_back(row);
  }
  return baseline;
}

}  // namespace impel
