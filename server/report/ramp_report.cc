#include "server/report/ramp_report.h"

#include <fmt/format.h>

#include "server/report/outline.h"
#include "server/report/phrases.h"
#include "workloads/input/units.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

template <typename Value>
Outline::Cell figure_cell(const std::optional<Value>& value, auto format) {
  return {value ? format(*value) : "", CellStyle::number};
}

template <double Percentiles::* percentile>
std::string time_at(const Percentiles& times) {
  return format_time(times.*percentile * 1e-9);
}

Outline::Table steps_table(const Ramp& ramp, const RampRow& row) {
  Outline::Table table{clean_text(fmt::format("The steps of {}, in {}", row.side, unit_of_load(ramp.role))),
                       {"offered", "achieved", "sends/s", "send p50", "send p99", "role p50", "role p99",
                        "misses", "retired", "outcome"}};
  for (const RampStep& step : row.steps) {
    const std::string achieved =
        ramp.role == kThreadsRole ? fmt::format("{:.2f}", step.achieved) : format_count(step.achieved);
    table.rows.push_back(
        {{format_count(step.offered), CellStyle::number},
         {achieved, CellStyle::number},
         figure_cell(step.sends_per_second, format_count),
         figure_cell(step.latency, time_at<&Percentiles::p50_ns>),
         figure_cell(step.latency, time_at<&Percentiles::p99_ns>),
         figure_cell(step.role_latency, time_at<&Percentiles::p50_ns>),
         figure_cell(step.role_latency, time_at<&Percentiles::p99_ns>),
         figure_cell(step.misses, in_full),
         figure_cell(step.retired_bytes, format_bytes),
         &step == row.best_step() && row.sustained ? Outline::Cell{"sustained", CellStyle::good}
         : step.has_wrong_answers                  ? Outline::Cell{"wrong answers", CellStyle::bad}
         : !step.kept_up                           ? Outline::Cell{"behind", CellStyle::unsure}
         : !step.passed()
             ? Outline::Cell{clean_text("missed " + listed(step.missed_thresholds)), CellStyle::unsure}
             : Outline::Cell{}});
  }
  table.drop_empty_columns();
  return table;
}

// Beyond its limit a side is under less load than the axis says, so `stops_at_limit` ends its curve there.
std::string curves_html(const Ramp& ramp, std::string_view kind, std::string_view caption,
                        bool stops_at_limit, auto value_of) {
  Json series = Json::array();
  for (const RampRow& row : ramp.rows) {
    Json points = Json::array();
    for (const RampStep& step : row.steps) {
      const std::optional<double> value = value_of(step);
      const bool is_past = stops_at_limit && ramp.role != kThreadsRole && !step.kept_up;
      if (value && !is_past)
        points.push_back({{"x", step.offered}, {"y", *value}, {"best", &step == row.best_step()}});
    }
    if (!points.empty())
      series.push_back({{"side", &row - ramp.rows.data()},
                        {"label", clean_text(row.side)},
                        {"unit", unit_of_load(ramp.role)},
                        {"points", points}});
  }
  return canvas_html(kind, caption, series);
}

std::string curves_html(const Ramp& ramp) {
  const auto p99_in = [](std::optional<Percentiles> RampStep::* times) {
    return [times](const RampStep& step) {
      return step.*times ? std::optional{(step.*times)->p99_ns} : std::nullopt;
    };
  };
  return "<div class=\"pair\">\n" +
         curves_html(ramp, "loadLatency", "The senders' p99 latency, timer included", true,
                     p99_in(&RampStep::latency)) +
         curves_html(ramp, "loadThroughput", "The senders' throughput", true,
                     std::mem_fn(&RampStep::sends_per_second)) +
         curves_html(ramp, "loadLatency", "The role's p99 latency, from when it should have started", false,
                     p99_in(&RampStep::role_latency)) +
         curves_html(ramp, "loadAchieved", "The load that was achieved", false,
                     [](const RampStep& step) { return std::optional{step.achieved}; }) +
         "</div>\n<p class=\"legend\">A diamond marks the load that a side sustains." +
         (ramp.role == kThreadsRole ? ""
                                    : " The senders' curves leave out the steps at which it fell behind.") +
         "</p>\n";
}

std::vector<Check> checks_of(const Ramp& ramp) {
  std::vector<Check> checks;
  for (const RampRow& row : ramp.rows) {
    checks.push_back({ramp.workload, row.side, "correctness",
                      row.violations > 0 ? Outcome::failed
                      : row.takes_part() ? Outcome::passed
                                         : Outcome::skipped,
                      row.takes_part() ? "" : row.answer});
    if (!ramp.fail_below) continue;
    checks.push_back({ramp.workload, row.side, "sustained rate",
                      !ramp.finished         ? Outcome::skipped
                      : ramp.fails_gate(row) ? Outcome::failed
                                             : Outcome::passed,
                      row.answer});
  }
  return checks;
}

Outline ramp_outline(const Ramp& ramp) {
  Outline outline{.title = "Impel ramp",
                  .conclusion = clean_text(ramp.conclusion),
                  .outcome = !ramp.finished  ? Outcome::unanswered
                             : ramp.passed() ? Outcome::passed
                                             : Outcome::failed,
                  .findings_come_first = true,
                  .sections = {{clean_text(ramp.workload)}}};
  for (const RampRow& row : ramp.rows) {
    outline.findings.push_back(clean_text(row.answer));
    if (!row.steps.empty()) outline.sections.front().tables.push_back(steps_table(ramp, row));
  }
  if (outline.findings.size() == 1) outline.answers = {{.text = std::exchange(outline.findings, {}).front()}};
  const Machine& machine = ramp.machine;
  outline.method.push_back(clean_text(
      fmt::format("The ramp took {}. Misses are totals for a step. Latencies include the timer's floor of "
                  "{:.0f} ns. {}, {} cores.",
                  format_time(ramp.elapsed_seconds), machine.timer_floor_ns, machine.cpu, machine.cores)));
  if (const auto origin = describe_origin(ramp.origin)) outline.method.push_back(*origin);
  return outline;
}

// With several sides, the tables would push the answer off the screen.
std::string text_of(const Ramp& ramp, bool details) {
  Outline outline = ramp_outline(ramp);
  if (!details && outline.sections.front().tables.size() > 2)
    outline.sections = {{.notes = {"--details prints every side's steps"}}};
  return as_text(outline);
}

std::string ramp_page(const Ramp& ramp) {
  Outline outline = ramp_outline(ramp);
  outline.about = "Impel offered a rising load to an Objective-C runtime. A send is one method call.";
  outline.html_before_tables = curves_html(ramp);
  return as_html(outline);
}

}  // namespace

Views views_of(Ramp whole) {
  const auto ramp = std::make_shared<const Ramp>(in_words(std::move(whole)));
  return {[=](bool details) { return text_of(*ramp, details); }, [=] { return json_text(*ramp, 1) + '\n'; },
          [=] { return as_markdown(ramp_outline(*ramp)); },
          [=] {
            return as_junit("impel ramp", checks_of(*ramp), ramp->elapsed_seconds,
                            std::array{answer_of(*ramp)});
          },
          [=] { return ramp_page(*ramp); }};
}

}  // namespace impel
