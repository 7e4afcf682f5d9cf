// A comparison's outline: what failed, the answer, the summary, and every table behind them.
#include <fmt/format.h>

#include <algorithm>

#include "server/report/caveats.h"
#include "server/report/outline.h"
#include "server/report/phrases.h"
#include "server/report/reasons.h"
#include "server/report/sends_report.h"
#include "workloads/compare/choice.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/units.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

using Cell = Outline::Cell;
using Style = Cell::Style;

Outline::Table counts_table(std::span<const Row> sides) {
  const auto counted = std::ranges::find_if(sides, [](const Row& row) { return row.counts.has_value(); });
  if (counted == sides.end()) return {};
  Outline::Table table{counted->counts_may_vary
                           ? "Cache counts of one run"
                           : fmt::format("Exact counts over {} sends", in_full(counted->counts->sends)),
                       {"compared", "misses", "probes", "growths", "flushes", "bytes", "trade-off"}};
  for (const Row& row : sides) {
    const bool on_frontier = row.sweep && row.sweep->on_frontier;
    if (sides.size() > kMostSidesListed && row.was_left_untimed() && !on_frontier && &row != &sides.front())
      continue;
    auto& cells = table.rows.emplace_back(1, name_cell(row.side));
    if (const auto& counts = row.counts) {
      for (const auto count :
           {counts->misses, counts->probes, counts->growths, counts->flushes, counts->bytes}) {
        cells.push_back(count_cell(count));
      }
      if (row.counts_may_vary) cells[2] = {};
      const bool is_best = row.best && best_tells_apart(sides);
      if (is_best || on_frontier) cells.push_back(is_best ? Cell{"best", Style::good} : Cell{"frontier"});
    } else {
      cells.push_back({"unsupported", Style::unsure});
    }
    cells.resize(table.headings.size());
  }
  if (table.rows.size() < sides.size())
    table.title += fmt::format(", for {} of {}; --json has them all", table.rows.size(), sides.size());
  table.drop_empty_columns();
  return table;
}

std::vector<Cell> timing_cells(const Measurement& measurement) {
  const Quartiles& ns = measurement.ns;
  const auto shown = [&](double value) { return format_value(measurement.metric, value); };
  const bool is_rate = measurement.metric == kThroughput;
  std::vector<Cell> cells{{shown(ns.median), Style::number},
                          {fmt::format("{} to {}", shown(is_rate ? ns.upper_quartile : ns.lower_quartile),
                                       shown(is_rate ? ns.lower_quartile : ns.upper_quartile)),
                           Style::number}};
  cells.push_back({measurement.harness_share ? fmt::format("{} ({:.0f}%)", shown(*measurement.harness_ns),
                                                           *measurement.harness_share * 100)
                                             : "",
                   Style::number});
  if (const auto& judgement = measurement.judgement) {
    constexpr std::array kVerdictStyles{Style::unsure, Style::words, Style::good, Style::bad};
    cells.push_back({fmt::format("{:.3f}", judgement->ratio), Style::number});
    cells.push_back({format_interval(*judgement), Style::number});
    cells.push_back({verdict_in_words(*judgement, measurement.metric),
                     kVerdictStyles[static_cast<std::size_t>(judgement->verdict)]});
  }
  return cells;
}

Outline::Table timings_table(std::span<const Row> sides) {
  Outline::Table table{
      clean_text("Timings, against " + reference_among(sides).side),
      {"measure", "compared", "median", "quartiles", "harness", "ratio", "interval", "verdict"}};
  for (const Metric& metric : kMetrics) {
    const auto find = [&](const Row& row) { return row.find(metric.name); };
    if (std::ranges::none_of(sides, find)) continue;
    for (const Row& row : sides) {
      if (row.was_left_untimed()) continue;
      std::vector<Cell> cells{
          {&row == &sides.front() ? metric_title(metric.name, reference_among(sides)) : ""},
          name_cell(row.side)};
      const Measurement* measurement = find(row);
      const auto rest = measurement
                            ? timing_cells(*measurement)
                            : std::vector<Cell>{{row.counts || !row.passed() ? "not measured" : "unsupported",
                                                 Style::unsure}};
      cells.insert(cells.end(), rest.begin(), rest.end());
      cells.resize(table.headings.size());
      table.rows.push_back(std::move(cells));
    }
  }
  table.drop_empty_columns();
  return table;
}

std::vector<std::string> notes_on_sides(std::span<const Row> sides, const std::optional<Program>& program) {
  std::vector<std::string> notes;
  if (program) {
    std::string command = "the command:";
    for (const std::string& word : program->command) command += ' ' + shell_word(word);
    notes.push_back(clean_text(command));
    if (program->command.size() == 1 && !program->shows_arguments)
      notes.back() += " (--show-arguments would keep any arguments)";
    if (program->prepare) notes.push_back(clean_text("before each run: " + *program->prepare));
  }
  if (const auto least = note_on_least(sides)) notes.push_back(*least);
  for (const Row& row : sides) {
    for (const Limitation& limitation : row.limitations)
      notes.push_back(clean_text(row.side + ": " + describe_limitation(limitation)));
    for (const auto& note : row.notes) {
      const bool shared = std::ranges::all_of(
          sides, [&](const Row& other) { return std::ranges::count(other.notes, note) > 0; });
      if (!shared) notes.push_back(clean_text(fmt::format("{}: {}", row.side, note)));
      if (shared && &row == &sides.front()) notes.push_back(clean_text(note));
    }
  }
  return notes;
}

std::vector<std::string> method_of(const Comparison& comparison) {
  const Machine& machine = comparison.machine;
  std::vector<std::string> lines;
  const auto& program = comparison.program;
  if (comparison.blocks > 0) {
    const std::string how =
        !program           ? fmt::format("in a fresh process each time ({})",
                               comparison.run_seconds > 0 ? format_time(comparison.run_seconds) : "from cold")
        : program->in_turn ? "one after another"
                           : "at once with the others on one core";
    lines.push_back(fmt::format("Each was timed {}{}, {}. A ratio is the middle of the paired ratios.",
                                comparison.workloads().size() > 1 ? "up to " : "",
                                how_often(comparison.blocks), how));
    lines.push_back(
        fmt::format("A difference inside the margin of {:g}% counts as the same. The chance of any wrong "
                    "verdict is at most {:g}%.",
                    comparison.margin * 100, comparison.alpha * 100));
    const std::string fine_print =
        program ? "CPU time includes the program's children, and peak memory is that of its largest process."
                : fmt::format("Latencies include the timer's floor of {:.0f} ns; its step is {:.0f} ns.",
                              machine.timer_floor_ns, machine.timer_step_ns);
    lines.push_back(
        comparison.rows.front().machine
            ? "The shards ran on different kinds of machine, so each kind's timings are judged apart."
            : clean_text(fmt::format("{}, {} cores, {}. {}", machine.cpu, machine.cores, machine.kernel,
                                     fine_print)));
  }
  if (comparison.rows.front().sweep) {
    lines.emplace_back(
        "A setting is on the frontier when no other has a lower count of misses, probes or bytes without a "
        "higher one too.");
    if (comparison.blocks > 0)
      lines.emplace_back(
          "The first and the winner show their second timing. The others show the first timing, which chose "
          "the winner.");
  }
  if (std::ranges::any_of(comparison.rows,
                          [](const Row& row) { return row.find(kCost) && row.find(kCost)->harness_ns; })) {
    lines.emplace_back(
        "The harness is the part of the time that is not the runtime's: the same sends with no "
        "lookup at all.");
  }
  if (std::ranges::any_of(comparison.rows, [](const Row& row) { return row.find(kThroughput); }))
    lines.emplace_back("A ratio is always of time, so a lower throughput has a ratio above 1.");
  if (std::ranges::any_of(comparison.rows, [](const Row& row) { return row.added_seconds.has_value(); }))
    lines.emplace_back(
        "A replay times each lookup, and does not call the method. Its estimate for the program is the "
        "difference "
        "per lookup times the recorded sends.");
  if (std::ranges::any_of(comparison.workloads(), best_tells_apart)) {
    lines.push_back(fmt::format(
        "A trade-off is best when it fails nothing, and nothing as fast has fewer misses{} or bytes "
        "without more of another.",
        program ? "" : ", probes"));
  }
  if (const auto origin = describe_origin(comparison.origin)) lines.push_back(*origin);
  return lines;
}

}  // namespace

bool best_tells_apart(std::span<const Row> sides) {
  const auto is_open = [](const Row& row) {
    const Measurement* main = row.measurements.empty() ? nullptr : &row.measurements.front();
    return main && main->judgement && main->judgement->verdict == Verdict::inconclusive;
  };
  const bool is_timed = !reference_among(sides).measurements.empty();
  if (is_timed && !choose(candidates_of(sides), true)) return false;
  return std::ranges::none_of(sides, is_open) && std::ranges::any_of(sides, &Row::best) &&
         std::ranges::any_of(sides, [](const Row& row) { return row.counts && !row.best; });
}

Outline outline_of(const Report& report) {
  const Comparison& comparison = report.comparison;
  Outline outline{.title = "Impel comparison",
                  .answers = comparison.answer,
                  .advice = clean_text(comparison.advice),
                  .conclusion = clean_text(conclusion_of(report)),
                  .outcome = report.worst_outcome(),
                  .summary = summary_of(comparison),
                  .method = method_of(comparison)};
  if (outline.answers.size() > 1) std::ranges::rotate(outline.answers, outline.answers.end() - 1);
  for (Answer& answer : outline.answers) answer = {clean_text(answer.workload), {}, clean_text(answer.text)};
  for (const auto& [workload, side, name, outcome, detail] : report.checks) {
    const std::string_view label = outcome >= Outcome::failed    ? "FAILED "
                                   : outcome == Outcome::skipped ? "skipped "
                                                                 : "";
    // The answer and the conclusion already report these two checks.
    if (name == kLikeWorkCheck || name == kGateCheck) continue;
    if (label.empty() && (name != "baseline" || detail.empty())) continue;
    (outcome >= Outcome::failed ? outline.failures : outline.findings)
        .push_back(clean_text(fmt::format("{}{}, {}, {}: {}", label, workload, side, name, detail)));
  }
  const auto workloads = comparison.workloads();
  for (const auto sides : workloads) {
    Outline::Section section{clean_text(sides.front().title()),
                             ratio_chart_of(sides, comparison.margin),
                             {counts_table(sides), timings_table(sides), rises_table(sides),
                              causes_table(sides), differences_table(sides)},
                             notes_on_sides(sides, comparison.program)};
    if (workloads.size() == 1 && section.chart.bars.size() == outline.summary->chart.bars.size())
      section.chart = {};
    std::erase_if(section.tables, [](const auto& table) { return table.rows.empty(); });
    outline.sections.push_back(std::move(section));
  }
  return outline;
}

}  // namespace impel
