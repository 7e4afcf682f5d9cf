// The chart that comes before any table: each side's time over the first side's, with its interval.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

struct RatioChart {
  struct Bar {
    std::string label;  // may hold a user's text
    Judgement judgement;
    std::string metric;
  };

  std::string title;
  std::vector<Bar> bars;
  double margin = 0;
  double least = 1, most = 1;  // the ratios at the two ends

  // From 0 at the left to 1 at the right, on a logarithmic scale.
  [[nodiscard]] double place_of(double ratio) const;
  [[nodiscard]] std::string as_text(std::string_view indent = "  ") const;
};

// A bar for each side's main measure, and one for any other measure in which it is faster or slower.
[[nodiscard]] RatioChart ratio_chart_of(std::span<const Row> sides, double margin);

// The verdict's name. For memory, "larger" and "smaller" replace "slower" and "faster".
[[nodiscard]] const char* verdict_word(const Judgement& judgement, std::string_view metric);
// verdict_word(), with a remark if the difference is real although it is inside the margin.
[[nodiscard]] std::string verdict_in_words(const Judgement& judgement, std::string_view metric);
[[nodiscard]] std::string format_interval(const Judgement& judgement);
// "+8.1% (+7.2% to +9.0%) slower"
[[nodiscard]] std::string change_in_words(const Judgement& judgement, std::string_view metric);

}  // namespace impel
