#include "server/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/report/outline.h"
#include "workloads/compare/metrics.h"

namespace impel {
namespace {

using Outcome = Check::Outcome;
using Kind = BaselineFinding::Kind;

Check check_answers(const Row& row) {
  return {row.workload, row.side, "correctness", row.passed() ? Outcome::passed : Outcome::failed,
          fmt::format("{}", fmt::join(row.failures, "; "))};
}

Check check_counts(const Row& row, std::size_t index, const BaselineCheck& baseline) {
  Check check{row.workload, row.side, "baseline"};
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

Check check_timing(const Row& row, const Metric& metric, bool fail_if_slower) {
  Check check{row.workload, row.side, std::string{metric.title}};
  const Measurement* measurement = row.find(metric.name);
  if (!measurement || !measurement->judgement) {
    check.outcome = Outcome::skipped;
    check.detail = "no block measured it on both this side and the first";
    return check;
  }
  const Judgement& judgement = *measurement->judgement;
  check.detail = fmt::format("{}, at {:.3f} times the first side ({})", name_of(judgement.verdict),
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
  for (const auto sides : workloads()) {
    for (const Row& row : sides) {
      all.push_back(check_answers(row));
      for (const auto& key : row.skipped_thresholds) {
        all.push_back({row.workload, row.side, "threshold " + key, Outcome::skipped, "no run measured it"});
      }
      if (baseline) all.push_back(check_counts(row, &row - comparison.rows.data(), *baseline));
      if (&row == &sides.front()) continue;
      for (const Metric& metric : kMetrics) {
        if (row.find(metric.name) || sides.front().find(metric.name)) {
          all.push_back(check_timing(row, metric, fail_if_slower));
        }
      }
    }
  }
  if (baseline && baseline->rows_unused > 0) {
    all.push_back({"other workloads", "other sides", "baseline", Outcome::skipped,
                   fmt::format("{} of the baseline's rows were not compared", baseline->rows_unused)});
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
