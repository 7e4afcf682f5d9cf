#include <fmt/format.h>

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

std::string cell_text(const Outline::Cell& cell) {
  if (cell.style == Style::name) return escaping("|", code(cell.text));
  if (cell.style == Style::good || cell.style == Style::bad) return "**" + words(cell.text) + "**";
  return words(cell.text);
}

void add_table(std::string& out, const Outline::Table& table) {
  out += fmt::format("\n{}:\n\n| {} |\n|", words(table.title), fmt::join(table.headings, " | "));
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    out += table.holds_numbers(column) ? " ---: |" : " --- |";
  }
  for (const auto& cells : table.rows) {
    out += "\n|";
    for (const auto& cell : cells) out += fmt::format(" {} |", cell_text(cell));
  }
  out += '\n';
}

// These sentences have names woven into them, so each is set as code.
void add_list(std::string& out, std::span<const std::string> sentences) {
  if (!sentences.empty()) out += '\n';
  for (const auto& sentence : sentences) out += fmt::format("- {}\n", code(sentence));
}

}  // namespace

std::string as_markdown(const Report& report) {
  const Outline outline = outline_of(report);
  std::string out = fmt::format("## Impel comparison\n\n**{}**\n", words(outline.conclusion));
  add_list(out, outline.findings);
  for (const auto& section : outline.sections) {
    out += fmt::format("\n### {}\n", code(section.workload));
    for (const auto& table : section.tables) add_table(out, table);
    add_list(out, section.notes);
  }
  out += '\n';
  for (const auto& line : outline.method) out += words(line) + '\n';
  return out;
}

}  // namespace impel
