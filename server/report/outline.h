// What the reports for people say, before it is set as text, Markdown or HTML. Any string here may hold a
// user's text: it is UTF-8 without control characters, and nothing in it is escaped.
#pragma once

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

  std::vector<std::string> failures;  // these come first,
  std::vector<Answer> answers;        // then these, starting with the one for all workloads
  std::string advice;
  std::string conclusion;
  bool passed = true;
  std::vector<std::string> findings;  // what was skipped, and what moved from the baseline
  std::vector<Section> sections;
  std::vector<std::string> method;
};

[[nodiscard]] Outline outline_of(const Report& report);

// The caches of one side that miss most, and those that weigh most.
[[nodiscard]] std::vector<Outline::Table> class_tables(const Row& row);

[[nodiscard]] std::string format_interval(const Judgement& judgement);

// Safe between the tags and in the quoted attributes of HTML and XML.
[[nodiscard]] std::string markup_text(std::string_view text);

}  // namespace impel
