#include "server/report/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/report/answer.h"
#include "server/report/caveats.h"
#include "server/report/phrases.h"
#include "server/report/ratio_chart.h"
#include "workloads/compare/judge.h"

namespace impel {
namespace {

using Subject = GateResult::Subject;

constexpr char kOutputCheck[] = "output", kSendsCheck[] = "sends";

// Of several wrong answers, only the first is described.
std::string describe_failures(const Row& row) {
  std::vector<std::string> parts;
  bool has_violation = false;
  for (const std::string& failure : row.failures) {
    if (!failure.starts_with("violation: ") || !std::exchange(has_violation, true)) parts.push_back(failure);
  }
  if (row.violations > 1) parts.push_back(fmt::format("{} violations in all", row.violations));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string describe_counts(const Row& row, std::size_t index, const BaselineCheck& baseline) {
  using enum BaselineFinding::Kind;
  std::vector<std::string> parts;
  if (!row.counts || baseline.gate.counts.empty())
    parts.emplace_back(row.counts ? "--gate is none" : "this runtime has no cache counts");
  for (const BaselineFinding& finding : baseline.findings) {
    if (finding.row != index || finding.kind == uncounted) continue;
    std::string& text = parts.emplace_back(describe_finding(finding));
    if (finding.kind == improvement) text += ", an improvement";
    if (finding.kind == tolerated) text += ", within the tolerance";
    if (finding.kind == ungated) text += ", not gated";
    if (finding.is_mismatch()) text += "; take a new one with --save-baseline";
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string describe_timing(const Row& row, const Row& first, const std::string& metric) {
  const Measurement* measurement = row.find(metric);
  if (!measurement || !measurement->judgement) return "it was never measured on both this and " + first.side;
  const Judgement& judgement = *measurement->judgement;
  return fmt::format("{}, at {:.3f} times {} ({})", verdict_word(judgement, metric), judgement.ratio,
                     first.side, format_interval(judgement));
}

Check check_of(const GateResult& result, const Report& report) {
  const std::vector<Row>& rows = report.comparison.rows;
  const Row& row = rows[result.row.value_or(0)];
  const auto of_row = [&](std::string name, std::string detail) {
    return Check{row.title(), row.side, std::move(name), result.outcome, std::move(detail)};
  };
  const auto of_gate = [&](std::string detail) {
    return Check{kAllWorkloads, "all rows", kGateCheck, result.outcome, std::move(detail)};
  };
  const std::string flag = report.gates.fail_if_slower ? "--fail-if-slower" : "--fail-if-unsettled";
  const std::size_t sides = report.comparison.workloads().front().size();
  switch (result.subject) {
    case Subject::correctness:
      return of_row("correctness", describe_failures(row));
    case Subject::threshold:
      return of_row("threshold " + result.key, "no run measured it");
    case Subject::baseline:
      return of_row("baseline", describe_counts(row, *result.row, *report.gates.baseline));
    case Subject::uncounted_sends:
      return of_row(kSendsCheck, describe_finding({.kind = BaselineFinding::Kind::uncounted,
                                                   .saved = row.counts->sends == 0}));
    case Subject::like_work:
      return of_row(kLikeWorkCheck, on_skipped_roles({&row, 1}));
    case Subject::timing:
      return of_row(
          metric_title(result.key),
          describe_timing(row, reference_among(std::span{rows}.subspan(*result.row / sides * sides, sides)),
                          result.key));
    case Subject::varying_output:
      return {row.title(), "all rows", kOutputCheck, result.outcome,
              "it changes from run to run, so it was not compared, and a run that did other work would go "
              "unnoticed"};
    case Subject::unused_baseline_rows:
      return {"other workloads", "other rows", "baseline", result.outcome,
              fmt::format("{} of the baseline's rows were not compared", report.gates.baseline->rows_unused)};
    case Subject::lone_side:
      return of_gate(flag + " needs two sides, as in --policies A,B or --runtimes A,B");
    case Subject::no_ratios:
      return of_gate(flag + " has nothing to judge: no two sides did the same work and share a measure");
    case Subject::too_few_blocks:
      return of_gate(
          flag +
          " has nothing to judge: too few blocks ran on any one kind of machine, so give more --blocks");
    case Subject::unlike_counts:
      return of_gate(fmt::format(
          "the counts cannot be compared with those of {}, because only one of the two starts a program that "
          "could not be counted",
          report.gates.baseline->standard()));
    case Subject::no_counts:
      break;
  }
  return of_gate("a baseline holds cache counts, which only Impel has: add it to --runtimes");
}

void advise_on_each(Comparison& comparison) {
  for (Row& row : comparison.rows) {
    for (Measurement& measurement : row.measurements) {
      auto& judgement = measurement.judgement;
      if (!judgement || judgement->verdict != Verdict::inconclusive || !judgement->advice.empty()) continue;
      judgement->advice =
          judgement->blocks_to_settle
              ? fmt::format("at this rate --blocks {} would settle it", *judgement->blocks_to_settle)
              : "it is so near the margin's edge that more blocks may not help";
    }
  }
}

// Starts with a space, unless it is empty.
std::string why_undecided(const Comparison& comparison) {
  constexpr double kBusy = 0.1;
  if (comparison.other_load > kBusy)
    return fmt::format(" The machine was busy: other work took {:.0f}% of its cores.",
                       *comparison.other_load * 100);
  const Machine& machine = comparison.machine;
  if (machine.cpu_limit && *machine.cpu_limit < machine.cores)
    return fmt::format(" The machine was held to {:g} of its {} cores.", *machine.cpu_limit, machine.cores);
  return "";
}

}  // namespace

Outcome Report::worst_outcome() const {
  return checks.empty() ? Outcome::passed : std::ranges::max(checks, {}, &Check::outcome).outcome;
}

std::string conclusion_of(const Report& report) {
  const auto& [comparison, gates, checks] = report;
  const auto count = [&](Outcome outcome) { return std::ranges::count(checks, outcome, &Check::outcome); };
  if (const auto lack = std::ranges::find(checks, kGateCheck, &Check::name); lack != checks.end())
    return "Error: " + lack->detail + '.';
  if (count(Outcome::error) > 0) return "Error: the baseline does not describe this comparison.";
  if (count(Outcome::failed) > 0) {
    return fmt::format("Failed: {} of {} checks.{}", count(Outcome::failed), checks.size(),
                       gates.fail_if_unsettled ? why_undecided(comparison) : "");
  }
  const auto open = count(Outcome::unanswered);
  std::string text = open == 0 ? "Passed: "
                               : fmt::format("Undecided: {} of {} verdicts {} still open; ", open,
                                             count_verdicts(comparison, true), open == 1 ? "is" : "are");
  text += comparison.rows.front().output ? "every run ended well" : "no wrong answers";
  if (std::ranges::count(comparison.rows, Output::different, &Row::output) > 0)
    text += ", but the output differs";
  else if (std::ranges::count(checks, kOutputCheck, &Check::name) > 0)
    text += ", but the output varies and was not compared";
  std::vector<std::string> gated = gates.baseline ? gates.baseline->gate.counts : std::vector<std::string>{};
  if (std::ranges::count(checks, kSendsCheck, &Check::name) > 0) std::erase(gated, "sends");
  if (!gated.empty()) {
    text += fmt::format("; no {} above {} by more than {:g}%", fmt::join(gated, " or "),
                        gates.baseline->standard(), gates.baseline->gate.tolerance * 100);
  }
  if (gates.fail_if_slower) text += "; nothing shown to be slower";
  if (gates.fail_if_unsettled) text += "; every verdict is settled";
  if (count(Outcome::skipped) > 0) text += fmt::format("; {} skipped", count(Outcome::skipped));
  return text + '.' + (open > 0 ? why_undecided(comparison) : "");
}

Report report_on(Comparison comparison, GateSettings gates) {
  Report report{std::move(comparison), std::move(gates)};
  Comparison& worded = report.comparison;
  const Decision decision = decide(worded, report.gates);
  describe_conduct(worded);
  advise_on_each(worded);
  for (Row& row : worded.rows) row.best = false;
  for (const WorkloadDecision& workload : decision.workloads) {
    for (const Row* row : workload.best) worded.rows[row - worded.rows.data()].best = true;
  }
  for (const GateResult& result : decision.gates) report.checks.push_back(check_of(result, report));
  worded.answer = answers_of(worded, decision, report.gates);
  worded.advice = advice_in_words(decision.advice);
  worded.conclusion = conclusion_of(report);
  return report;
}

}  // namespace impel
