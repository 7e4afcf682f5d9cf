// The JSON forms of comparisons and their options.
#include "workloads/base/input_error.h"
#include "workloads/compare/comparison.h"
#include "workloads/compare/options_json.h"
#include "workloads/compare/request.h"

namespace impel {

void to_json(Json& json, const Comparison& comparison) {
  json = {{"kind", "comparison"}, {"format", kComparisonFormat}};
  write_members(json, comparison);
  for (Json& row : json["rows"]) {
    if (row["counts_may_vary"]) row["probes"] = nullptr;
    if (row["counts_may_vary"] && row["sends"] == 0) row["sends"] = nullptr;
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

void to_json(Json& json, const CompareOptions& options) { write_options(json, options); }

CompareOptions read_compare_options(Fields& request) { return read_options<CompareOptions>(request); }

}  // namespace impel
