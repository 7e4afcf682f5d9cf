#include "server/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/report/outline.h"
#include "workloads/compare/answer.h"
#include "workloads/compare/metrics.h"

namespace impel {
namespace {

using Outcome = Check::Outcome;
using Kind = BaselineFinding::Kind;

Check check_answers(const Row& row) {
  return {row.title(), row.side, "correctness", row.passed() ? Outcome::passed : Outcome::failed,
          fmt::format("{}", fmt::join(row.failures, "; "))};
}

Check check_counts(const Row& row, std::size_t index, const BaselineCheck& baseline) {
  Check check{row.title(), row.side, "baseline"};
  if (!row.counts || baseline.gate.counts.empty()) {
    check.outcome = Outcome::skipped;
    check.detail = row.counts ? "--gate is none" : "this runtime has no cache counts";
  }
  for (const auto& finding : baseline.findings) {
    if (finding.row != index) continue;
    check.detail += (check.detail.empty() ? "" : "; ") + finding.text;
    if (finding.kind == Kind::improvement) check.detail += ", an improvement";
    if (finding.kind == Kind::tolerated) check.detail += ", within the tolerance";
    if (finding.kind == Kind::ungated) check.detail += ", not gated";
    if (finding.kind == Kind::regression) check.outcome = Outcome::failed;
    if (finding.kind == Kind::mismatch) check.outcome = Outcome::error;
  }
  return check;
}

Check check_timing(const Row& row, const Row& first, const Metric& metric, const Report& report) {
  Check check{row.title(), row.side, std::string{metric.title}};
  const Measurement* measurement = row.find(metric.name);
  if (!measurement || !measurement->judgement) {
    check.outcome = Outcome::skipped;
    check.detail = "it was never measured on both this and " + first.side;
    return check;
  }
  const Judgement& judgement = *measurement->judgement;
  check.detail = fmt::format("{}, at {:.3f} times {} ({})", verdict_word(judgement, metric.name),
                             judgement.ratio, first.side, format_interval(judgement));
  if (judgement.verdict == Verdict::inconclusive) {
    check.outcome = report.fail_if_unsettled ? Outcome::failed : Outcome::unanswered;
  } else if (judgement.verdict == Verdict::slower && report.fail_if_slower) {
    check.outcome = Outcome::failed;
  }
  return check;
}

}  // namespace

std::vector<Check> Report::checks() const {
  if (!saved_checks.empty()) return saved_checks;
  std::vector<Check> all;
  for (const auto sides : comparison.workloads()) {
    for (const Row& row : sides) {
      all.push_back(check_answers(row));
      for (const auto& key : row.skipped_thresholds) {
        all.push_back({row.title(), row.side, "threshold " + key, Outcome::skipped, "no run measured it"});
      }
      if (baseline) all.push_back(check_counts(row, &row - comparison.rows.data(), *baseline));
      if (&row == &sides.front() || row.was_left_untimed()) continue;
      for (const Metric& metric : kMetrics) {
        if (row.find(metric.name) || sides.front().find(metric.name)) {
          all.push_back(check_timing(row, sides.front(), metric, *this));
        }
      }
    }
  }
  if (baseline && baseline->rows_unused > 0) {
    all.push_back({"other workloads", "other rows", "baseline", Outcome::skipped,
                   fmt::format("{} of the baseline's rows were not compared", baseline->rows_unused)});
  }
  return all;
}

Outcome Report::worst_outcome() const {
  Outcome worst = Outcome::passed;
  for (const auto& check : checks()) worst = std::max(worst, check.outcome);
  return worst;
}

void Report::hold_to(const Baseline& saved, const BaselineGate& gate) {
  baseline = check_baseline(comparison, saved, gate);
  std::map<std::size_t, std::string> failed;
  for (const auto& [row, kind, text] : baseline->findings) {
    if (kind == Kind::regression) failed.emplace(row, "against the baseline, " + text);
  }
  add_answer(comparison, failed);
}

}  // namespace impel
