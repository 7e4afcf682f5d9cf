// Formatting text for a terminal or a log, safely even if it comes from a user.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/input/json.h"

namespace impel {

// `text` with its control characters escaped, so that it cannot steer a terminal or forge a line.
[[nodiscard]] std::string printable(std::string_view text);

// Rows of text in aligned columns.
class TextTable {
 public:
  // A letter for each column: l or r.
  explicit TextTable(std::string alignments) : alignments_(std::move(alignments)) {}

  void add(std::vector<std::string> cells);
  [[nodiscard]] const std::string& alignments() const { return alignments_; }
  [[nodiscard]] const std::vector<std::vector<std::string>>& rows() const { return rows_; }
  [[nodiscard]] std::string render(std::string_view indent = "") const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace impel
