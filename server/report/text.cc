#include <fmt/core.h>

#include <utility>

#include "server/base/text.h"
#include "server/report/outline.h"

namespace impel {
namespace {

std::string render(const Outline::Table& table) {
  std::string alignments;
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    alignments += table.holds_numbers(column) ? 'r' : 'l';
  }
  TextTable aligned{alignments};
  aligned.add(table.headings);
  for (const auto& cells : table.rows) {
    std::vector<std::string> texts;
    texts.reserve(cells.size());
    for (const auto& cell : cells) texts.push_back(cell.text);
    aligned.add(std::move(texts));
  }
  return aligned.render("  ");
}

// At most `most` of them, and a line for the rest.
std::string lines_of(std::span<const std::string> lines, std::size_t most) {
  std::string out;
  const std::size_t shown = lines.size() - 1 > most ? std::min(most, lines.size()) : lines.size();
  for (const std::string& line : lines.first(shown)) out += line + '\n';
  return shown == lines.size()
             ? out
             : fmt::format("{}... and {} more, which --details lists\n", out, lines.size() - shown);
}

std::string render(const Outline::Section& section) {
  const auto& [workload, chart, tables, notes] = section;
  std::string out =
      chart.bars.empty() ? "" : fmt::format("{}: {}\n{}\n", workload, chart.title, chart.as_text());
  for (const auto& table : tables) out += fmt::format("{}: {}\n{}\n", workload, table.title, render(table));
  for (const auto& note : notes) out += fmt::format("  - {}\n", note);
  return notes.empty() ? out : out + '\n';
}

}  // namespace

// The answer comes first. The gates' outcome comes last, where it stays visible in a terminal.
std::string as_text(const Outline& outline, bool details) {
  const bool is_short = outline.summary && !details;
  const std::size_t most_lines = is_short ? 4 : SIZE_MAX;
  std::string out = lines_of(outline.failures, most_lines);
  if (!out.empty()) out += '\n';
  if (!outline.answers.empty()) out += outline.answers.front().text + "\n\n";
  std::string findings = lines_of(outline.findings, most_lines);
  if (outline.findings_come_first && !findings.empty()) out += std::exchange(findings, "") + '\n';
  if (outline.summary) out += render(*outline.summary);
  if (!is_short) {
    for (const Answer& answer : outline.answers) {
      if (&answer != &outline.answers.front()) out += answer.workload + ": " + answer.text + "\n\n";
    }
    for (const auto& section : outline.sections) out += render(section);
    out += lines_of(outline.method, SIZE_MAX);
    if (!outline.method.empty() && !outline.conclusion.empty()) out += '\n';
  }
  out += findings;
  for (const std::string& line : {outline.advice, outline.conclusion}) out += line.empty() ? "" : line + '\n';
  return out;
}

}  // namespace impel
