#include "server/cli/reporting.h"

#include <fmt/core.h>

#include <ctime>

#include "server/base/log.h"
#include "server/base/text.h"
#include "server/cli/git.h"
#include "server/report/caveats.h"
#include "workloads/base/files.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/tracking/baseline.h"

namespace impel {
namespace {

std::string parse_date(const std::string& text) {
  std::tm parts{};
  const char* end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts);
  if (!end || *end) throw InputError{"expected a date such as 2026-01-31T12:00:00Z, not " + in_quotes(text)};
  const long offset = parts.tm_gmtoff;
  return timestamp(std::chrono::system_clock::from_time_t(timegm(&parts) - offset));
}

Baseline next_baseline(const Comparison& comparison, const GateSettings& settings, const Gates& gates,
                       const std::string& file) {
  std::error_code error;
  if (!gates.baseline_file || !std::filesystem::equivalent(*gates.baseline_file, file, error))
    return baseline_of(comparison);
  return updated_baseline(parse_baseline(read_input(file), file), comparison, *settings.baseline);
}

BaselineGate baseline_gate_of(const Gates& gates, bool is_program) {
  BaselineGate gate{gates.tolerance.value_or(0)};
  if (is_program) gate.counts.insert(gate.counts.begin(), "sends");
  if (!gates.gate.empty()) gate.counts = gated_counts(gates.gate);
  return gate;
}

// Without a baseline file, --gate and --tolerance compare the later builds with the first build.
std::optional<BaselineCheck> check_counts(const Comparison& comparison, const Gates& gates) {
  const BaselineGate gate = baseline_gate_of(gates, comparison.program.has_value());
  if (gates.baseline)
    return check_baseline(comparison, parse_baseline(*gates.baseline, gates.baseline_file.value_or("")),
                          gate);
  if (gates.tolerance || !gates.gate.empty()) return check_against_first_build(comparison, gate);
  return std::nullopt;
}

}  // namespace

void ReportFiles::add_to(std::vector<Option>& options, const char* html_help) {
  options.insert(options.end(), {{"--details", "", "Print every table, and the method", &details},
                                 {"--json", "FILE", "Write everything that was measured", &json},
                                 {"--markdown", "FILE", "Write the tables, for a pull request", &markdown},
                                 {"--junit", "FILE", "Write each check as a test case", &junit},
                                 {"--html", "FILE", html_help, &html}});
}

void ReportFiles::add_callgrind_to(std::vector<Option>& options) {
  options.push_back(
      {"--callgrind", "FILE", "Write a profile in the format that KCachegrind reads", &callgrind});
}

void ReportFiles::write(const Views& views, const Outputs& outputs) const {
  if (callgrind && !views.callgrind) throw InputError{"--callgrind is for a profile or a trace"};
  outputs.print(views.text(details));
  write_files(views, outputs);
}

void ReportFiles::write_files(const Views& views, const Outputs& outputs) const {
  if (callgrind) outputs.write(*callgrind, views.callgrind());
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
        "The counts that may not rise above the baseline's, or the first build's: sends, misses, probes, "
        "growths, "
        "flushes, bytes, or none (default misses,bytes, and a program's sends)",
        &gate},
       {"--save-baseline", "FILE", "Save the counts as a baseline, if every check passes", &save_baseline},
       {"--tolerance", "5%", "How far a gated count may rise (default 0)",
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

void Gates::check_flags(bool is_timed, const std::optional<Program>& program) const {
  const bool has_standard = baseline_file || (program && program->builds.size() > 1);
  if (tolerance && !has_standard)
    throw InputError{"--tolerance needs --baseline, or two --builds; for timings use --margin"};
  if (!is_timed && (fail_if_slower || fail_if_unsettled))
    throw InputError{"--counts-only takes no timings, so no --fail-if-slower or --fail-if-unsettled"};
  if (!gate.empty() && !has_standard) throw InputError{"--gate needs --baseline, or two --builds"};
  if (std::ranges::count(baseline_gate_of(*this, false).counts, "probes") > 0 && program)
    throw InputError{"a program's probes are not counted; gate on sends, misses, growths, flushes or bytes"};
}

void say_last_words(const Comparison& comparison) {
  for (const std::string& line : withheld_last_words(comparison)) say("impel: " + printable(line) + '\n');
}

ExitCode conclude(const Comparison& comparison, const Gates& gates, const ReportFiles& files,
                  const std::optional<std::string>& save_baseline, const Outputs& outputs) {
  GateSettings settings{check_counts(comparison, gates), save_baseline.has_value(), gates.fail_if_slower,
                        gates.fail_if_unsettled};
  say_last_words(comparison);
  const Report report = report_on(comparison, std::move(settings));
  files.write(views_of(report), outputs);

  const Outcome outcome = report.worst_outcome();
  if (save_baseline && outcome < Outcome::failed) {
    outputs.write(*save_baseline,
                  format_baseline(next_baseline(comparison, report.gates, gates, *save_baseline)));
  } else if (save_baseline) {
    say("impel: the baseline was not saved, because a check did not pass\n");
  }
  if (const Check& last = report.checks.back(); last.name == kGateCheck) throw InputError{last.detail};
  if (outcome == Outcome::error) {
    throw InputError{fmt::format(
        "{} lacks a row, or its workload or command has changed; take a new one with --save-baseline in "
        "place of --baseline",
        gates.baseline_file.value_or(""))};
  }
  return outcome == Outcome::failed ? ExitCode::kCheckFailed : ExitCode::kSuccess;
}

void OriginOptions::add_to(std::vector<Option>& options) {
  options.push_back({"--label", "TEXT", "A note to keep in the result", &given_.label});
  options.push_back(
      {"--commit", "ID", "The commit to name in the result (default: this folder's HEAD)", &given_.commit});
  options.push_back({"--commit-date", "DATE", "Its date, where git cannot give one",
                     read_into(given_.commit_date, parse_date)});
}

void OriginOptions::find_commit() {
  read_commit(given_);
  if (given_.commit_error && !given_.commit)
    say(fmt::format("impel: the result will name no commit, because git could not read it: {}\n",
                    printable(*given_.commit_error)));
}

void OriginOptions::stamp(Origin& origin) const {
  Origin stamped = given_;
  std::tie(stamped.date, stamped.version) = std::tie(origin.date, origin.version);
  if (!given_.label) stamped.label = origin.label;
  if (given_.commit || !origin.commit) origin = stamped;
  origin.label = stamped.label;
}

}  // namespace impel
