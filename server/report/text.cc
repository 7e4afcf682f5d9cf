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

}  // namespace

// The answer comes first. Whether the gates passed comes last, where a terminal leaves the eye.
std::string as_text(const Outline& outline) {
  std::string out;
  for (const auto& failure : outline.failures) out += failure + '\n';
  if (!outline.failures.empty()) out += '\n';
  for (const Answer& answer : outline.answers) {
    const bool is_one_of_several = outline.answers.size() > 1 && &answer != &outline.answers.front();
    out += (is_one_of_several ? answer.workload + ": " + answer.text : answer.text) + "\n\n";
  }
  std::string findings;
  for (const auto& finding : outline.findings) findings += finding + '\n';
  if (outline.findings_come_first && !findings.empty()) out += std::exchange(findings, "") + '\n';
  if (!outline.advice.empty()) out += outline.advice + "\n\n";
  for (const auto& section : outline.sections) {
    if (!section.chart.bars.empty())
      out += fmt::format("{}: {}\n{}\n", section.workload, section.chart.title, section.chart.as_text());
  }
  for (const auto& [workload, chart, tables, notes] : outline.sections) {
    for (const auto& table : tables) out += fmt::format("{}: {}\n{}\n", workload, table.title, render(table));
    for (const auto& note : notes) out += fmt::format("  - {}\n", note);
    if (!notes.empty()) out += '\n';
  }
  for (const auto& line : outline.method) out += line + '\n';
  return outline.conclusion.empty() ? out : fmt::format("{}\n{}{}\n", out, findings, outline.conclusion);
}

}  // namespace impel
