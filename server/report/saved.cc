#include "server/report/saved.h"

#include <fmt/format.h>

#include "server/report/outline.h"
#include "server/report/run_summary.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/input/document.h"
#include "workloads/input/units.h"
#include "workloads/program/program_watch.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

// A server keeps a result inside its record of the run.
Json read_saved_document(const std::string& file) {
  constexpr std::size_t kDeepest = 32;
  const Json document = *parse_json(read_input(file), file, kDeepest).root;
  if (!document.contains("submitted_at")) return document;
  if (!document.contains("result"))
    throw InputError{file + " is a server's record of a run that has no result"};
  return document["result"];
}

bool is_comparison(const Json& document) { return document.contains("rows") && document.contains("margin"); }

// `read()`, with the file's name put before any complaint.
auto reading(const std::string& file, auto read) try { return read(); } catch (const Json::exception& error) {
  throw InputError{fmt::format("{} is damaged: {}", file, describe_damage(error))};
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", file, error.what())};
}

Report saved_report(const Json& document) {
  Report report{.comparison = document,
                .fail_if_slower = document.value("fail_if_slower", false),
                .fail_if_unsettled = document.value("fail_if_unsettled", false),
                .saved_checks = document.value("checks", std::vector<Check>{})};
  if (const Json tolerance = document.value("tolerance", Json{}); !tolerance.is_null())
    report.baseline = {.gate = {tolerance, document.value("gate", BaselineGate{}.counts)}};
  return report;
}

Views views_of_outline(const Json& document, Outline outline, const std::vector<Check>& checks,
                       double seconds) {
  const auto failed = std::ranges::count(checks, Check::Outcome::failed, &Check::outcome);
  outline.passed = failed == 0;
  outline.conclusion =
      failed == 0 ? "Passed." : fmt::format("Failed: {} of {} checks.", failed, checks.size());
  for (const Check& check : checks) {
    if (check.outcome == Check::Outcome::failed)
      outline.failures.push_back(clean_text(fmt::format("FAILED {}: {}", check.name, check.detail)));
  }
  if (const auto line = describe_origin(document.get<Origin>())) outline.method.push_back(*line);
  return {[=] { return as_text(outline); }, [=] { return json_text(document, 2) + '\n'; },
          [=] { return as_markdown(outline); }, [=] { return as_junit(outline.title, checks, seconds); },
          [=] { return as_html(outline); }};
}

Check::Outcome passed_if(bool condition) {
  return condition ? Check::Outcome::passed : Check::Outcome::failed;
}

Views views_of_run(const Json& document) {
  const Result result = document;
  const Check check{result.workload, result.runtime, "correctness", passed_if(result.passed()),
                    fmt::format("{}", fmt::join(result.failures, "; "))};
  return views_of_outline(document, outline_of(result), {check}, result.duration_seconds);
}

Views views_of_stress(const Json& document) {
  check_format(document, "stress report", 1);
  const std::string runtime = document.at("runtime");
  Outline::Table table{"Scenarios", {"scenario", "verdict", "seconds", "sends", "seed"}};
  std::vector<Check> checks;
  for (const Json& turn : document.at("turns")) {
    const std::string scenario = turn.at("scenario"), verdict = turn.at("verdict");
    Check& check = checks.emplace_back("stress", runtime, scenario, passed_if(!turn.contains("finding")),
                                       turn.value("reason", ""));
    if (verdict == "unsupported") check.outcome = Check::Outcome::skipped;
    if (const Json finding = turn.value("finding", Json{}); !finding.is_null()) {
      check.detail =
          fmt::format("in {}, expected {}, seen {}; repeat with: {}", finding.value("in", ""),
                      finding.value("expected", ""), finding.value("seen", ""), finding.value("repeat", ""));
    }
    table.rows.push_back({name_cell(scenario),
                          {clean_text(verdict), turn.contains("finding") ? CellStyle::bad : CellStyle::words},
                          {fmt::format("{:.1f}", turn.at("seconds").get<double>()), CellStyle::number},
                          count_cell(turn.at("sends")),
                          {turn.at("seed").dump(), CellStyle::number}});
  }
  if (document.at("interrupted"))
    checks.push_back({"stress", runtime, "whole run", Check::Outcome::failed, "it was interrupted"});
  const std::string text = fmt::format("{} sends on {} had {} findings.", format_count(document.at("sends")),
                                       runtime, document.at("findings").dump());
  return views_of_outline(document,
                          {.title = "Impel stress",
                           .answers = {{.text = clean_text(text)}},
                           .sections = {{clean_text(runtime), {}, {table}}}},
                          checks, document.at("seconds"));
}

Views views_of_program(const Json& document) {
  check_format(document, "program's counts", kProgramFormat);
  const std::string name = clean_text(document.at("program").get<std::string>());
  const double seconds = document.at("elapsed_seconds");
  Outline::Table totals{"Totals", {"count", "value"}};
  for (const Json& figures : {document.at("cache"), document}) {
    for (const char* key : {"misses", "growths", "flushes", "evictions", "tables", "bytes", "processes",
                            "attaches", "swizzles", "association_ops"}) {
      if (figures.value(key, Json{}).is_number()) totals.rows.push_back({{key}, count_cell(figures[key])});
    }
  }
  Outline::Section section{name,
                           {},
                           class_tables(document.at("most_misses").get<std::vector<ClassUsage>>(),
                                        document.at("most_bytes").get<std::vector<ClassUsage>>())};
  section.tables.insert(section.tables.begin(), totals);
  const bool was_killed = !document.at("signal").is_null();
  const std::string ending =
      was_killed ? "signal " + document["signal"].dump() : "exit code " + document.at("exit_code").dump();
  const std::string text =
      fmt::format("{} ran for {} with {}, and ended with {}.", name, format_time(seconds),
                  describe_options(document.get<RuntimeOptions>()), ending);
  return views_of_outline(
      document, {.title = "Impel program", .answers = {{.text = clean_text(text)}}, .sections = {section}},
      {{name, "impel", "ending", passed_if(document["exit_code"] == 0), "it ended with " + ending}}, seconds);
}

}  // namespace

Views views_of(Report whole) {
  const auto report = std::make_shared<const Report>(std::move(whole));
  return {[=] { return as_text(outline_of(*report)); }, [=] { return as_json(*report); },
          [=] { return as_markdown(outline_of(*report)); },
          [=] {
            return as_junit("impel compare", report->checks(), report->comparison.elapsed_seconds,
                            report->comparison.answer);
          },
          [=] { return as_html(*report); }};
}

Views views_of_saved(const std::string& file) {
  const Json document = read_saved_document(file);
  return reading(file, [&] {
    if (is_comparison(document)) return views_of(saved_report(document));
    if (document.contains("timings")) return views_of_run(document);
    if (document.contains("turns")) return views_of_stress(document);
    if (document.contains("miss_latency")) return views_of_program(document);
    if (document.contains("share"))
      throw InputError{"this is one shard of a comparison; give them all to `impel merge`"};
    if (document.contains("rows"))
      throw InputError{"this is a baseline, which is for `impel compare --baseline`"};
    throw InputError{"this is not a result; one comes from the --json of compare, run, stress or exec"};
  });
}

std::optional<Comparison> read_saved_comparison(const std::string& file) {
  const Json document = read_saved_document(file);
  if (!is_comparison(document)) return std::nullopt;
  return reading(file, [&] { return document.get<Comparison>(); });
}

}  // namespace impel
