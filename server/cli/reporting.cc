#include "server/cli/reporting.h"

#include <fmt/core.h>

#include <sstream>

#include "server/base/log.h"
#include "workloads/base/files.h"
#include "workloads/compare/judge.h"
#include "workloads/input/units.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

// A gate with nothing to look at would always pass.
void check_gates_apply(const Comparison& comparison, const Gates& gates, bool saves_baseline) {
  const std::string gate = gates.fail_if_slower      ? "--fail-if-slower"
                           : gates.fail_if_unsettled ? "--fail-if-unsettled"
                                                     : "";
  if (!gate.empty() && comparison.workloads().front().size() < 2)
    throw InputError{gate + " needs two sides, as in --policies A,B or --runtimes A,B"};
  // A program that fails is not timed, and the failure is the news.
  if (comparison.program && !comparison.passed()) return;
  if (!gate.empty() && count_verdicts(comparison, true) == 0)
    throw InputError{gate + " has nothing to judge: no side shares a measure with the first"};
  const auto could_fail = [](const Row& row) {
    return std::ranges::any_of(
        row.measurements, [](const auto& each) { return each.judgement && !each.judgement->too_few_blocks; });
  };
  if (gates.fail_if_slower && comparison.rows.front().machine &&
      std::ranges::none_of(comparison.rows, could_fail))
    throw InputError{
        "--fail-if-slower has nothing to judge: no kind of machine ran enough blocks, so give more --blocks"};
  if ((gates.baseline || saves_baseline) &&
      std::ranges::none_of(comparison.rows, [](const Row& row) { return row.counts.has_value(); }))
    throw InputError{"a baseline holds cache counts, which only Impel has: add it to --runtimes"};
}

BaselineGate baseline_gate_of(const Gates& gates) {
  return {gates.tolerance.value_or(0), gates.gate.empty() ? BaselineGate{}.counts : gated_counts(gates.gate)};
}

}  // namespace

void ReportFiles::add_to(std::vector<Option>& options, const char* html_help) {
  options.insert(options.end(), {{"--json", "FILE", "Write everything that was measured", &json},
                                 {"--markdown", "FILE", "Write the tables, for a pull request", &markdown},
                                 {"--junit", "FILE", "Write each check as a test case", &junit},
                                 {"--html", "FILE", html_help, &html}});
}

void ReportFiles::write(const Views& views, const Outputs& outputs) const {
  outputs.print(views.text());
  if (json) outputs.write(*json, views.json());
  if (markdown) outputs.write(*markdown, views.markdown());
  if (junit) outputs.write(*junit, views.junit());
  if (html) outputs.write(*html, views.html());
}

void Gates::add_to(std::vector<Option>& options, std::optional<std::string>& save_baseline) {
  options.insert(
      options.end(),
      {{"--baseline", "FILE", "Fail if a gated count is above this file's", &baseline_file},
       {"--gate", "A,B",
        "The counts that may not rise: misses, probes, growths, flushes, bytes, or none (default "
        "misses,bytes)",
        &gate},
       {"--save-baseline", "FILE", "Save the counts as a baseline, if every check passes", &save_baseline},
       {"--tolerance", "5%", "How far above the baseline is allowed (default 0)",
        read_into(tolerance, parse_fraction)},
       {"--fail-if-slower", "", "Fail if anything is shown to be slower than the first", &fail_if_slower},
       {"--fail-if-unsettled", "", "Fail if a verdict is still open at the end", &fail_if_unsettled}});
}

void Gates::read_baseline() try {
  if (baseline_file)
    baseline = format_baseline(parse_baseline(read_whole_file(*baseline_file), *baseline_file));
} catch (const std::system_error& error) {
  throw InputError{fmt::format("cannot read the baseline {}: {}", *baseline_file, error.code().message())};
}

void Gates::check_flags(bool is_timed, bool is_program) const {
  if (tolerance && !baseline_file)
    throw InputError{"--tolerance is for --baseline; for timings use --margin"};
  if (!is_timed && (fail_if_slower || fail_if_unsettled))
    throw InputError{"--counts-only takes no timings, so no --fail-if-slower or --fail-if-unsettled"};
  if (!gate.empty() && !baseline_file) throw InputError{"--gate is for --baseline"};
  if (std::ranges::count(baseline_gate_of(*this).counts, "probes") > 0 && is_program)
    throw InputError{"a program's probes are not counted; gate on misses, growths, flushes or bytes"};
}

ExitCode conclude(Comparison comparison, const Gates& gates, const ReportFiles& files,
                  const std::optional<std::string>& save_baseline, const Outputs& outputs) {
  check_gates_apply(comparison, gates, save_baseline.has_value());
  Report report{.comparison = std::move(comparison),
                .fail_if_slower = gates.fail_if_slower,
                .fail_if_unsettled = gates.fail_if_unsettled};
  if (gates.baseline)
    report.hold_to(parse_baseline(*gates.baseline, *gates.baseline_file), baseline_gate_of(gates));
  files.write(views_of(report), outputs);

  const Check::Outcome outcome = report.worst_outcome();
  if (save_baseline && outcome < Check::Outcome::failed) {
    outputs.write(*save_baseline, format_baseline(baseline_of(report.comparison)));
  } else if (save_baseline) {
    say("impel: the baseline was not saved, because a check did not pass\n");
  }
  if (outcome == Check::Outcome::error) {
    throw InputError{
        fmt::format("{} lacks a row, or its workload has changed; take a new one with --save-baseline in "
                    "place of --baseline",
                    *gates.baseline_file)};
  }
  return outcome == Check::Outcome::failed ? ExitCode::kCheckFailed : ExitCode::kSuccess;
}

void OriginOptions::add_to(std::vector<Option>& options) {
  options.push_back({"--label", "TEXT", "A note to keep in the result", &given_.label});
  options.push_back(
      {"--commit", "ID", "The commit to name in the result (default: this folder's HEAD)", &given_.commit});
}

void OriginOptions::find_commit() {
  const char* script =
      R"(exec 2>/dev/null; git log -1 --no-show-signature --format='%H %ct' --end-of-options "$1^{commit}" --)";
  std::istringstream answer{
      output_of({{"/bin/sh", "-c", script, "sh", given_.commit.value_or("HEAD")}}).second};
  std::string hash;
  if (std::time_t seconds = 0; answer >> hash >> seconds) {
    given_.commit = hash;
    given_.commit_date = timestamp(std::chrono::system_clock::from_time_t(seconds));
  }
}

void OriginOptions::stamp(Origin& origin) const {
  if (given_.label) origin.label = given_.label;
  if (given_.commit)
    std::tie(origin.commit, origin.commit_date) = std::tie(given_.commit, given_.commit_date);
}

}  // namespace impel
