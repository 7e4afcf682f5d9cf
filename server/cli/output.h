// Where a command's documents and its words for people go.
#pragma once

#include <cstdio>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace impel {

// The output files that a command was given, where "-" is standard output.
class Outputs {
 public:
  // Checks, before any work is done, that each file can be written and that no two are the same. Throws
  // InputError.
  explicit Outputs(std::initializer_list<std::optional<std::string>> paths);

  // The stream for tables and summaries: standard error when a document has taken standard output.
  [[nodiscard]] std::FILE* console() const { return console_; }

  // Replaces the file whole, so that a failure leaves the old one. Throws InputError.
  void write(const std::string& path, std::string_view document) const;

 private:
  std::FILE* console_ = stdout;
};

}  // namespace impel
