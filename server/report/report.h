// A comparison with the gates that were asked for, and the documents made from it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/compare/gate.h"

namespace impel {

// A GateResult in words, as a saved report holds it.
struct Check {
  std::string workload;
  std::string side;
  std::string name;
  Outcome outcome = Outcome::passed;
  std::string detail;
};

// The names of two checks: that a side did all the work, and that a gate has data to judge.
inline constexpr char kLikeWorkCheck[] = "like work", kGateCheck[] = "gate";

struct Report {
  Comparison comparison;
  GateSettings gates;
  std::vector<Check> checks;

  [[nodiscard]] Outcome worst_outcome() const;
};

// Applies the gates, chooses a side, and writes the comparison's answer, advice and conclusion.
[[nodiscard]] Report report_on(Comparison comparison, GateSettings gates = {});

// The last line of a report. It starts with Passed, Undecided, Failed or Error.
[[nodiscard]] std::string conclusion_of(const Report& report);

[[nodiscard]] std::string as_json(const Report& report);
[[nodiscard]] std::string as_html(const Report& report);
[[nodiscard]] std::string as_junit(std::string_view name, std::span<const Check> checks, double seconds,
                                   std::span<const Answer> answers = {});

void to_json(nlohmann::json& json, const Check& check);
void from_json(const nlohmann::json& json, Check& check);

}  // namespace impel
