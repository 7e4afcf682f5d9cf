#include "server/report/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "server/report/reasons.h"
#include "workloads/compare/judge.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/units.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

using Cell = Outline::Cell;
using Style = Cell::Style;
using Outcome = Check::Outcome;

void drop_column(Outline::Table& table, std::string_view heading) {
  const auto column = std::ranges::find(table.headings, heading) - table.headings.begin();
  table.headings.erase(table.headings.begin() + column);
  for (auto& cells : table.rows) cells.erase(cells.begin() + column);
}

Outline::Table counts_table(std::span<const Row> sides, bool is_program) {
  const auto counted = std::ranges::find_if(sides, [](const Row& row) { return row.counts.has_value(); });
  if (counted == sides.end()) return {};
  Outline::Table table{is_program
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
      if (row.best || on_frontier) cells.push_back(row.best ? Cell{"best", Style::good} : Cell{"frontier"});
    } else {
      cells.push_back({"unsupported", Style::unsure});
    }
    cells.resize(table.headings.size());
  }
  if (table.rows.size() < sides.size())
    table.title += fmt::format(", for {} of {}; --json has them all", table.rows.size(), sides.size());
  if (is_program) drop_column(table, "probes");
  return table;
}

std::vector<Cell> timing_cells(const Measurement& measurement) {
  const Quartiles& ns = measurement.ns;
  const auto shown = [&](double value) { return format_value(measurement.metric, value); };
  std::vector<Cell> cells{
      {shown(ns.median), Style::number},
      {fmt::format("{} to {}", shown(ns.lower_quartile), shown(ns.upper_quartile)), Style::number}};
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

Outline::Table timings_table(std::span<const Row> sides, bool is_program) {
  Outline::Table table{
      fmt::format("{}, against {}", is_program ? "One run" : "Timings", clean_text(sides.front().side)),
      {"measure", "compared", "median", "quartiles", "harness", "ratio", "interval", "verdict"}};
  for (const Metric& metric : kMetrics) {
    const auto find = [&](const Row& row) { return row.find(metric.name); };
    if (std::ranges::none_of(sides, find)) continue;
    for (const Row& row : sides) {
      if (row.was_left_untimed()) continue;
      std::vector<Cell> cells{{&row == &sides.front() ? std::string{metric.title} : ""}, name_cell(row.side)};
      const Measurement* measurement = find(row);
      const auto rest =
          measurement
              ? timing_cells(*measurement)
              : std::vector<Cell>{{row.counts || is_program ? "not measured" : "unsupported", Style::unsure}};
      cells.insert(cells.end(), rest.begin(), rest.end());
      cells.resize(table.headings.size());
      table.rows.push_back(std::move(cells));
    }
  }
  if (is_program) drop_column(table, "harness");
  return table;
}

// As it could be typed to a shell.
std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || std::strchr("%+,-./:=@_", letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
}

std::vector<std::string> notes_on(std::span<const Row> sides, const std::optional<Program>& program) {
  std::vector<std::string> notes;
  if (program) {
    std::string command = "the command:";
    for (const std::string& word : program->command) command += ' ' + shell_word(word);
    notes.push_back(clean_text(command));
    if (program->prepare) notes.push_back(clean_text("before each run: " + *program->prepare));
  }
  if (const auto least = note_on_least(sides)) notes.push_back(*least);
  for (const Row& row : sides) {
    for (const auto& note : row.notes) {
      const bool shared = std::ranges::all_of(
          sides, [&](const Row& other) { return std::ranges::count(other.notes, note) > 0; });
      if (!shared) notes.push_back(clean_text(fmt::format("{}: {}", row.side, note)));
      if (shared && &row == &sides.front()) notes.push_back(clean_text(note));
    }
  }
  return notes;
}

std::string conclusion_of(const Report& report, std::span<const Check> checks) {
  const auto count = [&](Outcome outcome) { return std::ranges::count(checks, outcome, &Check::outcome); };
  if (count(Outcome::error) > 0) return "Error: the baseline does not describe this comparison.";
  if (count(Outcome::failed) > 0)
    return fmt::format("Failed: {} of {} checks.", count(Outcome::failed), checks.size());
  std::string conclusion =
      report.comparison.program ? "Passed: every run ended alike" : "Passed: no wrong answers";
  if (std::ranges::any_of(report.comparison.rows,
                          [](const Row& row) { return row.output == Output::different; }))
    conclusion += ", but the output differs";
  if (report.baseline && !report.baseline->gate.counts.empty()) {
    const BaselineGate& gate = report.baseline->gate;
    conclusion += fmt::format("; no {} above the baseline by more than {:g}%", fmt::join(gate.counts, " or "),
                              gate.tolerance * 100);
  }
  if (report.fail_if_slower) conclusion += "; nothing shown to be slower";
  if (report.fail_if_unsettled) conclusion += "; every verdict is settled";
  if (count(Outcome::unanswered) > 0)
    conclusion += fmt::format("; {} of {} timings inconclusive", count(Outcome::unanswered),
                              count_verdicts(report.comparison, true));
  if (count(Outcome::skipped) > 0) conclusion += fmt::format("; {} skipped", count(Outcome::skipped));
  return conclusion + '.';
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
    lines.push_back(fmt::format("Each was timed {}{} times, {}. A ratio is the middle of the paired ratios.",
                                comparison.workloads().size() > 1 ? "up to " : "", comparison.blocks, how));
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
        "The harness is the part of a cost that is not the runtime's: the same sends with no lookup at all.");
  }
  if (std::ranges::any_of(comparison.rows, [](const Row& row) { return row.counts.has_value(); })) {
    lines.push_back(fmt::format(
        "A trade-off is best when it fails nothing, and nothing as fast has fewer misses{} or bytes "
        "without more of another.",
        program ? "" : ", probes"));
  }
  if (const auto origin = describe_origin(comparison.origin)) lines.push_back(*origin);
  return lines;
}

Outline::Table class_table(std::string title, std::span<const ClassUsage> classes) {
  Outline::Table table{std::move(title), {"class", "misses", "bytes", "entries", "slots"}};
  for (const auto& usage : classes) {
    table.rows.push_back({name_cell(usage.name), count_cell(usage.misses), count_cell(usage.bytes),
                          count_cell(usage.entries), count_cell(usage.slots)});
  }
  return table;
}

}  // namespace

bool Outline::Table::holds_numbers(std::size_t column) const {
  return std::ranges::any_of(rows, [&](const auto& cells) { return cells[column].style == Style::number; });
}

Outline outline_of(const Report& report) {
  const auto checks = report.checks();
  Outline outline{.title = "Impel comparison",
                  .answers = report.comparison.answer,
                  .advice = report.comparison.advice,
                  .conclusion = conclusion_of(report, checks),
                  .passed = report.worst_outcome() < Outcome::failed,
                  .method = method_of(report.comparison)};
  if (outline.answers.size() > 1) std::ranges::rotate(outline.answers, outline.answers.end() - 1);
  for (Answer& answer : outline.answers) answer = {clean_text(answer.workload), {}, clean_text(answer.text)};
  for (const auto& [workload, side, name, outcome, detail] : checks) {
    const std::string_view label = outcome >= Outcome::failed    ? "FAILED "
                                   : outcome == Outcome::skipped ? "skipped "
                                                                 : "";
    if (label.empty() && (name != "baseline" || detail.empty())) continue;
    (outcome >= Outcome::failed ? outline.failures : outline.findings)
        .push_back(clean_text(fmt::format("{}{}, {}, {}: {}", label, workload, side, name, detail)));
  }
  const auto& program = report.comparison.program;
  for (const auto sides : report.comparison.workloads()) {
    Outline::Section section{
        clean_text(sides.front().title()),
        ratio_chart_of(sides, report.comparison.margin),
        {counts_table(sides, program.has_value()), timings_table(sides, program.has_value()),
         causes_table(sides), differences_table(sides)},
        notes_on(sides, program)};
    std::erase_if(section.tables, [](const auto& table) { return table.rows.empty(); });
    outline.sections.push_back(std::move(section));
  }
  return outline;
}

std::vector<Outline::Table> class_tables(std::span<const ClassUsage> most_misses,
                                         std::span<const ClassUsage> most_bytes) {
  return {class_table("Most misses", most_misses), class_table("Most bytes", most_bytes)};
}

std::string in_full(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }
Cell name_cell(std::string_view name) { return {clean_text(name), Style::name}; }
Cell count_cell(std::uint64_t count) { return {in_full(count), Style::number}; }

std::optional<std::string> describe_origin(const Origin& origin) {
  if (!origin.date) return std::nullopt;
  return clean_text(fmt::format("Measured on {} by Impel {}{}{}.",
                                origin.date->substr(0, origin.date->find('T')), origin.version.value_or(""),
                                origin.commit ? ", at commit " + origin.commit->substr(0, 12) : "",
                                origin.label ? ", with the label " + *origin.label : ""));
}

std::string format_interval(const Judgement& judgement) {
  if (judgement.too_few_blocks) return "too few runs";
  return fmt::format("{:.3f} to {:.3f}", judgement.low, judgement.high);
}

std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char c : clean_text(text)) {
    const bool special = std::string_view{"<>&\"'"}.find(c) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

}  // namespace impel
