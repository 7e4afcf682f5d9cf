// Setting values as text, safely whatever a user put in them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace impel {

// `text` with its control characters escaped, so that it cannot steer a terminal or forge a line.
[[nodiscard]] std::string printable(std::string_view text);

// Valid even if a string in it is not UTF-8. Without an indent it is one line.
[[nodiscard]] std::string json_text(const nlohmann::json& value, int indent = -1);

// Rows of text in aligned columns.
class TextTable {
 public:
  // A letter for each column: l or r.
  explicit TextTable(std::string alignments) : alignments_(std::move(alignments)) {}

  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string render(std::string_view indent = "") const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace impel
