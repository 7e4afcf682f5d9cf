// The JSON forms of comparisons and their options.
#include "workloads/base/input_error.h"
#include "workloads/compare/comparison.h"
#include "workloads/compare/request.h"
#include "workloads/input/fields.h"

namespace impel {

void to_json(Json& json, const Comparison& comparison) {
  json = {{"kind", "comparison"}, {"format", kComparisonFormat}};
  write_members(json, comparison);
  for (Json& row : json["rows"]) {
    if (row["counts_may_vary"]) row["sends"] = row["probes"] = nullptr;
  }
}

void from_json(const Json& json, Comparison& comparison) {
  check_format(json, "comparison", kComparisonFormat);
  read_members(json, comparison);
  if (comparison.rows.empty()) throw InputError{"the comparison has no rows"};
  const auto workloads = comparison.workloads();
  if (std::ranges::any_of(workloads, [&](auto rows) { return rows.size() != workloads.front().size(); }))
    throw InputError{"the comparison is damaged: its workloads have different numbers of rows"};
  for (Row& row : comparison.rows)
    row.counts_may_vary |= comparison.program.has_value();  // 5b4e0a6 lacks the key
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

}  // namespace impel
