#include "server/report/saved.h"

#include <fmt/format.h>

#include "server/report/outline.h"
#include "server/report/profile_report.h"
#include "server/report/ramp_report.h"
#include "server/report/run_summary.h"
#include "server/report/stress_report.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/input/document.h"
#include "workloads/input/units.h"
#include "workloads/program/program_watch.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

// A server keeps a result inside its record of the run.
Json saved_document(std::string_view text, const std::string& file) {
  constexpr std::size_t kDeepest = 32;
  const Json document = *parse_json(text, file, kDeepest).root;
  if (!document.contains("submitted_at")) return document;
  if (!document.contains("result"))
    throw InputError{file + " is a server's record of a run that has no result"};
  return document["result"];
}

// Documents written up to commit 5b4e0a6 do not name their kind.
std::string kind_of_document(const Json& document) {
  constexpr std::pair<const char*, const char*> kKindByKey[] = {
      {"margin", "comparison"},    {"timings", "run"}, {"turns", "stress"},
      {"miss_latency", "program"}, {"share", "shard"}, {"rows", "baseline"}};
  if (document.contains("kind") && document["kind"].is_string()) return document["kind"];
  for (const auto& [key, kind] : kKindByKey) {
    if (document.contains(key)) return kind;
  }
  return "";
}

// Calls `read()`, and adds the file's name to the message of any error.
auto reading(const std::string& file, auto read) try { return read(); } catch (const Json::exception& error) {
  throw InputError{fmt::format("{} is damaged: {}", file, describe_damage(error))};
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", file, error.what())};
}

template <typename T>
T value_or(const Json& document, const char* key, T if_missing) {
  return document.contains(key) ? value_at<T>(document, key) : if_missing;
}

// Removes the program's output, as describe_ending() quotes it, from every string in `json`.
void drop_last_words(Json& json) {
  constexpr std::string_view kOpening = ", after printing \"";
  if (json.is_structured()) {
    for (Json& part : json) drop_last_words(part);
  }
  if (!json.is_string()) return;
  auto& text = json.get_ref<std::string&>();
  for (std::size_t begin = text.find(kOpening); begin != text.npos; begin = text.find(kOpening, begin)) {
    std::size_t end = begin + kOpening.size();
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    text.erase(begin, end + 1 - begin);
  }
}

// The saved results of the gates are kept, since the baseline is no longer available. Files written up to
// commit 5b4e0a6 always hold a program's arguments and last output, so these are removed unless they were
// asked for.
Report saved_report(Json document, bool shows_arguments) {
  if (document.contains("program") && document["program"].is_object()) {
    Program program = document.get<Comparison>().program.value();
    if (program.command.empty()) throw InputError{"its program has no command"};
    program.shows_arguments |= shows_arguments;
    if (!program.shows_arguments) drop_last_words(document);
    document["program"] = program.as_shown();
  }
  const Comparison comparison = document;
  Report report = report_on(comparison);
  if (!comparison.answer.empty()) report.comparison = comparison;  // version 0.1.0 wrote none
  report.checks = value_or(document, "checks", report.checks);
  report.gates = {.fail_if_slower = value_or(document, "fail_if_slower", false),
                  .fail_if_unsettled = value_or(document, "fail_if_unsettled", false)};
  if (const auto tolerance = value_or(document, "tolerance", std::optional<double>{}))
    report.gates.baseline = {.gate = {*tolerance, value_or(document, "gate", BaselineGate{}.counts)},
                             .first_build = value_or(document, "first_build", std::optional<std::string>{})};
  report.comparison.conclusion = conclusion_of(report);
  return report;
}

Views views_of_outline(const Json& document, Outline outline, const std::vector<Check>& checks,
                       double seconds) {
  if (const auto line = describe_origin(document.get<Origin>())) outline.method.push_back(*line);
  return {[=](bool details) { return as_text(outline, details); },
          [=] { return json_text(document, 2) + '\n'; }, [=] { return as_markdown(outline); },
          [=] { return as_junit(outline.title, checks, seconds, outline.answers); },
          [=] { return as_html(outline); }};
}

Outcome passed_if(bool condition) { return condition ? Outcome::passed : Outcome::failed; }

Views views_of_run(const Json& document) {
  const Result result = document;
  const Check check{result.workload, result.runtime, "correctness", passed_if(result.passed()),
                    fmt::format("{}", fmt::join(result.failures, "; "))};
  Outline outline = outline_of(result);
  outline.answers.front().workload = result.workload;
  return views_of_outline(document, outline, {check}, result.duration_seconds);
}

Views views_of_program(const Json& document) {
  check_format(document, "program's counts", kProgramFormat);
  const std::string name = clean_text(value_at<std::string>(document, "program"));
  const auto seconds = value_at<double>(document, "elapsed_seconds");
  Outline::Table totals{"Totals", {"count", "value"}};
  for (const Json& figures : {Json(value_at<Json::object_t>(document, "cache")), document}) {
    for (const char* key : {"misses", "growths", "flushes", "evictions", "tables", "bytes", "processes",
                            "attaches", "swizzles", "association_ops"}) {
      if (figures.value(key, Json{}).is_number()) totals.rows.push_back({{key}, count_cell(figures[key])});
    }
  }
  Outline::Section section{name,
                           {},
                           class_tables(value_at<std::vector<ClassUsage>>(document, "most_misses"),
                                        value_at<std::vector<ClassUsage>>(document, "most_bytes"))};
  section.tables.insert(section.tables.begin(), totals);
  const auto signal = value_at<std::optional<int>>(document, "signal");
  const std::string ending = signal ? fmt::format("signal {}", *signal)
                                    : fmt::format("exit code {}", value_at<int>(document, "exit_code"));
  const std::string text =
      fmt::format("{} ran for {} with {}, and ended with {}.", name, format_time(seconds),
                  describe_options(document.get<RuntimeOptions>()), ending);
  std::vector<Check> checks{
      {name, "impel", "ending", passed_if(document.at("exit_code") == 0), "it ended with " + ending}};
  if (value_at<std::uint64_t>(document, "processes") == 0)
    checks.push_back(
        {name, "impel", "runtime", Outcome::failed, "no process loaded Impel, so nothing was counted"});
  Outline outline{.title = "Impel program", .answers = {{.text = clean_text(text)}}, .sections = {section}};
  outline.take_failures_from(checks);
  outline.conclusion = outline.failures.empty() ? "Passed." : "Failed.";
  return views_of_outline(document, outline, checks, seconds);
}

}  // namespace

Views views_of(Report whole) {
  const auto report = std::make_shared<const Report>(std::move(whole));
  return {[=](bool details) { return as_text(outline_of(*report), details); },
          [=] { return as_json(*report); }, [=] { return as_markdown(outline_of(*report)); },
          [=] {
            return as_junit("impel compare", report->checks, report->comparison.elapsed_seconds,
                            report->comparison.answer);
          },
          [=] { return as_html(*report); }};
}

Views views_of_saved(const std::string& file, bool shows_arguments) {
  const std::string text = read_input(file);
  if (looks_like_trace(text)) return views_of(profile_of(parse_trace(text, file)));
  const Json document = saved_document(text, file);
  return reading(file, [&] {
    const std::string kind = kind_of_document(document);
    if (kind == "comparison") return views_of(saved_report(document, shows_arguments));
    if (kind == "run") return views_of_run(document);
    if (kind == "stress")
      return views_of_outline(document, stress_outline(document), stress_checks(document),
                              value_at<double>(document, "seconds"));
    if (kind == "program") return views_of_program(document);
    if (kind == "profile") return views_of(document.get<Profile>());
    if (kind == "ramp") return views_of(document.get<Ramp>());
    if (kind == "shard")
      throw InputError{"this is one shard of a comparison; give them all to `impel merge`"};
    if (kind == "baseline") throw InputError{"this is a baseline, which is for `impel compare --baseline`"};
    throw InputError{
        "this is not a result; one comes from the --json of compare, run, ramp, stress, profile or exec"};
  });
}

std::optional<Report> read_saved_comparison(const std::string& file) {
  const Json document = saved_document(read_input(file), file);
  if (kind_of_document(document) != "comparison") return std::nullopt;
  return reading(file, [&] { return saved_report(document, false); });
}

}  // namespace impel
