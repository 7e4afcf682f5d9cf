#include "server/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/report/outline.h"

namespace impel {
namespace {

using Outcome = Check::Outcome;
using Kind = BaselineFinding::Kind;

Check check_answers(const Row& row) {
  const bool passed = row.failures.empty() && row.violations == 0;
  return {&row, "correctness", passed ? Outcome::passed : Outcome::failed,
          fmt::format("{}", fmt::join(row.failures, "; "))};
}

Check check_counts(const Row& row, std::size_t index, const BaselineCheck& baseline) {
  Check check{&row, "baseline"};
  for (const auto& finding : baseline.findings) {
    if (finding.row != index) continue;
    check.detail += (check.detail.empty() ? "" : "; ") + finding.text;
    if (finding.kind == Kind::improvement) check.detail += ", an improvement";
    if (finding.kind == Kind::tolerated) check.detail += ", within the tolerance";
    if (finding.kind == Kind::regression) check.outcome = Outcome::failed;
    if (finding.kind == Kind::mismatch) check.outcome = Outcome::error;
  }
  return check;
}

Check check_timing(const Row& row, const Measurement& measurement, bool fail_if_slower) {
  const Judgement& judgement = *measurement.judgement;
  Check check{&row, metric_title(measurement.metric)};
  check.detail = fmt::format("{}, at {:.3f} times the first side ({})", verdict_name(judgement.verdict),
                             judgement.ratio, format_interval(judgement));
  if (judgement.verdict == Verdict::inconclusive) {
    check.outcome = Outcome::unanswered;
    check.detail += ": " + judgement.advice;
  } else if (judgement.verdict == Verdict::slower && fail_if_slower) {
    check.outcome = Outcome::failed;
  }
  return check;
}

}  // namespace

std::vector<Check> Report::checks() const {
  std::vector<Check> all;
  for (std::size_t index = 0; index < comparison.rows.size(); ++index) {
    const Row& row = comparison.rows[index];
    all.push_back(check_answers(row));
    if (baseline && row.counts) all.push_back(check_counts(row, index, *baseline));
    for (const auto& measurement : row.measurements) {
      if (measurement.judgement) all.push_back(check_timing(row, measurement, fail_if_slower));
    }
  }
  return all;
}

Outcome Report::worst_outcome() const {
  Outcome worst = Outcome::passed;
  for (const auto& check : checks()) worst = std::max(worst, check.outcome);
  return worst;
}

std::vector<std::span<const Row>> Report::workloads() const {
  std::vector<std::span<const Row>> groups;
  for (auto first = comparison.rows.begin(); first != comparison.rows.end();) {
    const auto last = std::find_if(first, comparison.rows.end(),
                                   [&](const Row& row) { return row.workload != first->workload; });
    groups.emplace_back(first, last);
    first = last;
  }
  return groups;
}

bool is_best_trade_off(const Row& row, std::span<const Row> sides) {
  return row.counts && std::ranges::none_of(sides, [&](const Row& other) {
           return other.counts && other.counts->misses <= row.counts->misses &&
                  other.counts->bytes <= row.counts->bytes &&
                  (other.counts->misses < row.counts->misses || other.counts->bytes < row.counts->bytes);
         });
}

}  // namespace impel
