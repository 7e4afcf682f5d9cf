// What the reports for people say, before it is set as text, Markdown or HTML. Any string here may hold a
// user's text: it is UTF-8 without control characters, and nothing in it is escaped.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/report/ratio_chart.h"
#include "server/report/report.h"

namespace impel {

struct Outline {
  struct Cell {
    enum class Style { words, name, number, good, bad, unsure };

    std::string text;
    Style style = Style::words;
  };

  struct Table {
    std::string title;
    std::vector<std::string> headings;
    std::vector<std::vector<Cell>> rows;

    [[nodiscard]] bool holds_numbers(std::size_t column) const;
  };

  struct Section {
    std::string workload;
    RatioChart chart;
    std::vector<Table> tables;
    std::vector<std::string> notes;
  };

  std::string title;
  std::vector<std::string> failures;  // these come first,
  std::vector<Answer> answers;        // then these, starting with the one for all workloads
  std::string advice;
  std::string conclusion;
  bool passed = true;
  std::vector<std::string> findings;  // what was skipped, and what moved from the baseline
  bool findings_come_first = false;   // if they are the answer
  std::vector<Section> sections;
  std::vector<std::string> method;
  std::string about;  // for a page, which may reach people who have never seen Impel
};

using CellStyle = Outline::Cell::Style;

[[nodiscard]] Outline outline_of(const Report& report);

[[nodiscard]] std::string as_text(const Outline& outline);
[[nodiscard]] std::string as_markdown(const Outline& outline);
// `more_of_section` gives the HTML that follows a section's tables.
[[nodiscard]] std::string as_html(const Outline& outline,
                                  const std::function<std::string(std::size_t)>& more_of_section = {});

// A sweep with more than this lists only those that matter.
inline constexpr std::size_t kMostSidesListed = 24;

[[nodiscard]] std::string in_full(std::uint64_t count);  // 1,384
[[nodiscard]] Outline::Cell name_cell(std::string_view name);
[[nodiscard]] Outline::Cell count_cell(std::uint64_t count);
[[nodiscard]] std::vector<Outline::Table> class_tables(std::span<const ClassUsage> most_misses,
                                                       std::span<const ClassUsage> most_bytes);
// A sentence, unless nothing is known.
[[nodiscard]] std::optional<std::string> describe_origin(const Origin& origin);

[[nodiscard]] std::string format_interval(const Judgement& judgement);

// Safe between the tags and in the quoted attributes of HTML and XML.
[[nodiscard]] std::string markup_text(std::string_view text);

}  // namespace impel
