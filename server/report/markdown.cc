#include <fmt/format.h>

#include <sstream>

#include "server/report/outline.h"

namespace impel {
namespace {

using Style = Outline::Cell::Style;

// Nothing in a code span becomes a link, a mention or markup.
std::string code(std::string_view text) {
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  const bool padded = fence.size() > 1 || text.empty();
  return fmt::format("{0}{1}{2}{1}{0}", fence, padded ? " " : "", text);
}

std::string escaping(std::string_view specials, std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (specials.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string words(std::string_view text) { return escaping("\\`*_[]<>|~&#$@", text); }

// Escaping does not keep a name such as www.example.org or :smile: from becoming a link or a picture, so each
// word with such a character inside it is set as code.
std::string prose(std::string_view text) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string{text}};
  for (std::string word; stream >> word;) {
    const std::size_t end = word.find_last_not_of(".,:;)") + 1;
    const bool is_figure = word.find_first_not_of("(+-0123456789.%") >= end;
    const bool is_risky = !is_figure && word.substr(0, end).find_first_of(".:/@#") != word.npos;
    parts.push_back(is_risky ? code(word.substr(0, end)) + words(word.substr(end)) : words(word));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string cell_text(const Outline::Cell& cell) {
  if (cell.style == Style::name) return escaping("|", code(cell.text));
  if (cell.style == Style::good || cell.style == Style::bad) return "**" + words(cell.text) + "**";
  return words(cell.text);
}

void add_table(std::string& out, const Outline::Table& table) {
  out += fmt::format("\n{}:\n\n| {} |\n|", prose(table.title), fmt::join(table.headings, " | "));
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    out += table.holds_numbers(column) ? " ---: |" : " --- |";
  }
  for (const auto& cells : table.rows) {
    out += "\n|";
    for (const auto& cell : cells) out += fmt::format(" {} |", cell_text(cell));
  }
  out += '\n';
}

// These sentences contain users' names for things, so each whole sentence is formatted as code.
void add_list(std::string& out, std::span<const std::string> sentences) {
  if (!sentences.empty()) out += '\n';
  for (const auto& sentence : sentences) out += fmt::format("- {}\n", code(sentence));
}

void add_figures(std::string& out, const Outline::Section& section) {
  const auto& [workload, chart, tables, notes] = section;
  // Each line of a chart is indented, so no name can end its fence.
  if (!chart.bars.empty())
    out +=
        fmt::format("\n{}:\n\n```text\n{}```\n", prose(workload + ": " + chart.title), chart.as_text("    "));
  for (const auto& table : tables) add_table(out, table);
  add_list(out, notes);
}

}  // namespace

std::string as_markdown(const Outline& outline) {
  std::string out = fmt::format("## {}\n", outline.title);
  add_list(out, outline.failures);
  if (!outline.answers.empty()) out += fmt::format("\n{}\n", prose(outline.answers.front().text));
  if (!outline.advice.empty()) out += fmt::format("\n{}\n", words(outline.advice));
  if (!outline.conclusion.empty()) out += fmt::format("\n**{}**\n", words(outline.conclusion));
  add_list(out, outline.findings);
  if (outline.summary) {
    add_figures(out, *outline.summary);
    out += "\n<details><summary>Details</summary>\n";
  }
  for (const Answer& answer : outline.answers) {
    if (&answer != &outline.answers.front())
      out += fmt::format("\n{}: {}\n", code(answer.workload), prose(answer.text));
  }
  for (const auto& section : outline.sections) {
    out += fmt::format("\n### {}\n", code(section.workload));
    add_figures(out, section);
  }
  out += '\n';
  for (const auto& line : outline.method) out += prose(line) + '\n';
  return outline.summary ? out + "\n</details>\n" : out;
}

}  // namespace impel
