#include "server/report/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "workloads/trace/builder.h"

namespace impel {
namespace {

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
  return std::ranges::any_of(rows,
                             [&](const auto& cells) { return cells[column].style == CellStyle::number; });
}

void Outline::take_failures_from(std::span<const Check> checks) {
  for (const Check& check : checks) {
    outcome = std::max(outcome, check.outcome);
    if (check.outcome >= Outcome::failed)
      failures.push_back(clean_text(fmt::format("FAILED {}: {}", check.name, check.detail)));
  }
}

void Outline::Table::drop_empty_columns() {
  for (std::size_t column = headings.size(); column-- > 0;) {
    if (std::ranges::any_of(rows, [&](const auto& cells) { return !cells[column].text.empty(); })) continue;
    headings.erase(headings.begin() + static_cast<std::ptrdiff_t>(column));
    for (auto& cells : rows) cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

std::vector<Outline::Table> class_tables(std::span<const ClassUsage> most_misses,
                                         std::span<const ClassUsage> most_bytes) {
  return {class_table("Most misses", most_misses), class_table("Most bytes", most_bytes)};
}

std::string in_full(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }
Outline::Cell name_cell(std::string_view name) { return {clean_text(name), CellStyle::name}; }
Outline::Cell count_cell(std::uint64_t count) { return {in_full(count), CellStyle::number}; }

std::optional<std::string> describe_origin(const Origin& origin) {
  if (!origin.date) return std::nullopt;
  return clean_text(fmt::format(
      "Measured on {} by Impel {}{}{}.{}", origin.date->substr(0, origin.date->find('T')),
      origin.version.value_or(""), origin.commit ? ", at commit " + origin.commit->substr(0, 12) : "",
      origin.label ? ", with the label " + *origin.label : "",
      origin.commit_error ? " The commit could not be read: " + *origin.commit_error : ""));
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || std::strchr("%+,-./:=@_", letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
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
