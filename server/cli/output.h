// Where a command's documents and its words for people go.
#pragma once

#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace impel {

// The output files that a command was given, where "-" is standard output.
class Outputs {
 public:
  // Checks, before any work is done, that each file can be written and that no two are the same. Throws
  // InputError.
  explicit Outputs(std::initializer_list<std::optional<std::string>> paths);

  // Throws InputError if an output other than `except` is the file `input`, by any name or link. `role` says
  // what the input is, for the message.
  void protect(const std::optional<std::filesystem::path>& input, std::string_view role,
               const std::optional<std::string>& except = {}) const;
  void protect_workload(const std::string& name_or_path) const;

  // The stream for tables and summaries: standard error when a document has taken standard output.
  [[nodiscard]] std::FILE* console() const { return console_; }

  // Whether a document will go to the pipe or file that is standard output, by any name.
  [[nodiscard]] bool uses_standard_output() const;

  // Replaces the file whole, so that a failure leaves the old one. Throws InputError.
  void write(const std::string& path, std::string_view document) const;

 private:
  std::vector<std::string> paths_;
  std::FILE* console_ = stdout;
};

}  // namespace impel
