#include "workloads/compare/gate.h"

#include "workloads/compare/metrics.h"

namespace impel {
namespace {

using Subject = GateResult::Subject;

Outcome gate_counts(const Row& row, std::size_t index, const BaselineCheck& baseline) {
  Outcome outcome = row.counts && !baseline.gate.counts.empty() ? Outcome::passed : Outcome::skipped;
  for (const BaselineFinding& finding : baseline.findings) {
    if (finding.row != index) continue;
    if (finding.is_mismatch()) return Outcome::error;
    if (finding.kind == BaselineFinding::Kind::regression) outcome = Outcome::failed;
  }
  return outcome;
}

bool lacks_sends(std::size_t index, const BaselineCheck& baseline) {
  return std::ranges::any_of(baseline.findings, [&](const BaselineFinding& finding) {
    return finding.row == index && finding.kind == BaselineFinding::Kind::uncounted;
  });
}

Outcome gate_timing(const Measurement* measurement, const GateSettings& settings) {
  if (!measurement || !measurement->judgement) return Outcome::skipped;
  const Verdict verdict = measurement->judgement->verdict;
  if (verdict == Verdict::inconclusive)
    return settings.fail_if_unsettled ? Outcome::failed : Outcome::unanswered;
  return verdict == Verdict::slower && settings.fail_if_slower ? Outcome::failed : Outcome::passed;
}

// Finds what a requested gate lacks. A gate with no data to judge would otherwise always pass.
std::optional<Subject> lack_in(const Comparison& comparison, const GateSettings& settings) {
  const bool gates_time = settings.fail_if_slower || settings.fail_if_unsettled;
  if (gates_time && comparison.workloads().front().size() < 2) return Subject::lone_side;
  // A program that failed has no timings. Its failure is reported, and not the lack of them.
  if (!comparison.passed()) return std::nullopt;
  bool has_ratios = false, could_fail = false, has_counts = false;
  for (const Row& row : comparison.rows) {
    has_counts |= row.counts.has_value();
    for (const Measurement& measurement : row.measurements) {
      has_ratios |= measurement.judgement.has_value();
      could_fail |= measurement.judgement && !measurement.judgement->too_few_blocks;
    }
  }
  if (gates_time && !has_ratios) return Subject::no_ratios;
  if (settings.fail_if_slower && !settings.fail_if_unsettled && !could_fail) return Subject::too_few_blocks;
  if ((settings.baseline || settings.saves_baseline) && !has_counts) return Subject::no_counts;
  if (settings.baseline && settings.baseline->counts_other_programs &&
      !settings.baseline->gate.counts.empty())
    return Subject::unlike_counts;
  return std::nullopt;
}

}  // namespace

std::vector<GateResult> gate(const Comparison& comparison, const GateSettings& settings) {
  std::vector<GateResult> results;
  for (const auto sides : comparison.workloads()) {
    const Row& reference = reference_among(sides);
    for (const Row& row : sides) {
      const std::size_t index = &row - comparison.rows.data();
      results.push_back({Subject::correctness, row.passed() ? Outcome::passed : Outcome::failed, index});
      for (const std::string& key : row.skipped_thresholds)
        results.push_back({Subject::threshold, Outcome::skipped, index, key});
      if (settings.baseline)
        results.push_back({Subject::baseline, gate_counts(row, index, *settings.baseline), index});
      if (settings.baseline && lacks_sends(index, *settings.baseline))
        results.push_back({Subject::uncounted_sends, Outcome::skipped, index});
      if (row.did_other_work && row.passed())
        results.push_back({Subject::like_work, Outcome::skipped, index});
      if (&row == &reference || row.did_other_work || row.was_left_untimed()) continue;
      for (const Metric& metric : kMetrics) {
        if (row.find(metric.name) || reference.find(metric.name))
          results.push_back(
              {Subject::timing, gate_timing(row.find(metric.name), settings), index, metric.name});
      }
    }
  }
  const auto varies = [](const Row& row) {
    return row.conduct.standard_output == Output::varies || row.conduct.standard_error == Output::varies;
  };
  if (std::ranges::any_of(comparison.rows, varies))
    results.push_back({Subject::varying_output, Outcome::skipped});
  if (settings.baseline && settings.baseline->rows_unused > 0)
    results.push_back({Subject::unused_baseline_rows, Outcome::skipped});
  if (const auto lack = lack_in(comparison, settings)) results.push_back({*lack, Outcome::error});
  return results;
}

}  // namespace impel
