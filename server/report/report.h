// A comparison with the gates that were asked for, and the documents made from it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/compare/baseline.h"
#include "workloads/compare/comparison.h"

namespace impel {

// One question about one row.
struct Check {
  // `skipped`: it could not be evaluated. `unanswered`: the timings were inconclusive. `error`: the baseline
  // does not describe this row.
  enum class Outcome { passed, skipped, unanswered, failed, error };

  std::string workload;
  std::string side;
  std::string name;
  Outcome outcome = Outcome::passed;
  std::string detail;
};

struct Report {
  Comparison comparison;
  std::optional<BaselineCheck> baseline;
  bool fail_if_slower = false;
  bool fail_if_unsettled = false;
  std::vector<Check> saved_checks;  // of a report that was read back, whose baseline is no longer at hand

  // Checks the counts, and takes a side that fails out of the answer.
  void hold_to(const Baseline& saved, const BaselineGate& gate);
  [[nodiscard]] std::vector<Check> checks() const;
  [[nodiscard]] Check::Outcome worst_outcome() const;
};

[[nodiscard]] std::string as_json(const Report& report);
[[nodiscard]] std::string as_html(const Report& report);
[[nodiscard]] std::string as_junit(std::string_view name, std::span<const Check> checks, double seconds,
                                   std::span<const Answer> answers = {});

void to_json(nlohmann::json& json, const Check& check);
void from_json(const nlohmann::json& json, Check& check);

}  // namespace impel
