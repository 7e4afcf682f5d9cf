// A command's output: its documents and the text that it prints. Every output is checked and written here.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/cli/file_kind.h"
#include "server/cli/stream_output.h"

namespace impel {

// A flag's file, if the flag was given. "-" is standard output.
struct OutputFile {
  // It may replace a file of its own kind, and any of FileKind::other.
  OutputFile(std::optional<std::string> given, FileKind its_kind = FileKind::other)
      : path{std::move(given)}, kind{its_kind} {}

  std::optional<std::string> path;
  FileKind kind;
};

class Outputs {
 public:
  Outputs() = default;
  // Checks, before any work is done, that each output can be written, that none would replace a file that the
  // user cannot regenerate, and that no two are the same file. Throws InputError, as do the protect
  // functions. `policies` are the command's choices of policy, so that the error can say when a file is one
  // of them.
  explicit Outputs(std::initializer_list<OutputFile> outputs, std::span<const std::string> policies = {});

  // Refuses an output other than `except` that is the file `input`, by any name or link. `role` says what the
  // input is, for the message.
  void protect(const std::optional<std::filesystem::path>& input, std::string_view role,
               const std::optional<std::string>& except = {}) const;
  void protect_workload(const std::string& name_or_path) const;
  // Protects a user's program, each file that its arguments mention, and its standard input.
  void protect_command(std::span<const std::string> words) const;

  // Whether a document will go to standard output, by any name.
  [[nodiscard]] bool uses_standard_output() const;

  // print() and write() never throw, so that one failed output does not lose the others. They report a
  // failure on standard error, and finish_output() then returns false.
  // print() is for tables and summaries. It uses standard error if a document goes to standard output.
  void print(std::string_view text) const;
  // Replaces a regular file whole, or appends to a pipe, a device or one of our streams. Returns false on
  // failure. If a file that may not be replaced has appeared since the check, the document is saved beside
  // it.
  bool write(const std::string& path, std::string_view document, Signals signals = Signals::end_wait) const;

 private:
  std::map<std::string, FileKind> kinds_;  // by path
};

// Makes a closed pipe or a file size limit fail the write instead of killing this process. Call it first.
void start_output();
// Whether all that this process printed or wrote has arrived. Call it last.
[[nodiscard]] bool finish_output();

}  // namespace impel
