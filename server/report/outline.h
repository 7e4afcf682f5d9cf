// The content of a report, before it is formatted as text, Markdown or HTML. Any string here may hold a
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
    void drop_empty_columns();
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
  Outcome outcome = Outcome::passed;
  std::vector<std::string> findings;  // what was skipped, and what moved from the baseline
  bool findings_come_first = false;   // if they are the answer
  // One chart and one table. If there is a summary, views collapse the answers after the first and all that
  // follows.
  std::optional<Section> summary;
  std::vector<Section> sections;
  std::vector<std::string> method;
  std::string about;               // for a page, which may reach people who have never seen Impel
  std::string html_before_tables;  // figures that only a page has; unlike the rest, this is markup

  // Sets `failures` and `outcome`.
  void take_failures_from(std::span<const Check> checks);
};

using CellStyle = Outline::Cell::Style;

[[nodiscard]] Outline outline_of(const Report& report);
[[nodiscard]] Outline::Section summary_of(const Comparison& comparison);
// Whether marking the best sides is informative: only some are best, and no inconclusive verdict affects
// which.
[[nodiscard]] bool best_tells_apart(std::span<const Row> sides);

[[nodiscard]] std::string as_text(const Outline& outline, bool details = false);
[[nodiscard]] std::string as_markdown(const Outline& outline);
// `more_of_section` gives the HTML that follows a section's tables.
[[nodiscard]] std::string as_html(const Outline& outline,
                                  const std::function<std::string(std::size_t)>& more_of_section = {});

// The text of a file that pages have inside them, such as "tables.js".
[[nodiscard]] std::string_view embedded_in_reports(std::string_view name);
// A chart that page.js draws. `kind` is one of its KINDS. Nothing if there are no series.
[[nodiscard]] std::string canvas_html(std::string_view kind, std::string_view caption,
                                      const nlohmann::json& series);

// A sweep with more than this lists only those that matter.
inline constexpr std::size_t kMostSidesListed = 24;

[[nodiscard]] std::string in_full(std::uint64_t count);  // 1,384
[[nodiscard]] Outline::Cell name_cell(std::string_view name);
[[nodiscard]] Outline::Cell count_cell(std::uint64_t count);
[[nodiscard]] std::vector<Outline::Table> class_tables(std::span<const ClassUsage> most_misses,
                                                       std::span<const ClassUsage> most_bytes);
// One sentence about the origin, or nothing if it is unknown.
[[nodiscard]] std::optional<std::string> describe_origin(const Origin& origin);

// As it could be typed to a shell.
[[nodiscard]] std::string shell_word(const std::string& word);

// Safe between the tags and in the quoted attributes of HTML and XML.
[[nodiscard]] std::string markup_text(std::string_view text);

}  // namespace impel
