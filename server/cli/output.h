// Where a command's documents and its words for people go. Every output is checked and written here.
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
  // Checks, before any work is done, that each can be written, that it would replace nothing which users
  // cannot make again, and that no two are the same. Throws InputError, as do the functions that protect.
  // `policies` are the command's choices of policy, so that a refusal can say that a file is one of them.
  explicit Outputs(std::initializer_list<OutputFile> outputs, std::span<const std::string> policies = {});

  // Refuses an output other than `except` that is the file `input`, by any name or link. `role` says what the
  // input is, for the message.
  void protect(const std::optional<std::filesystem::path>& input, std::string_view role,
               const std::optional<std::string>& except = {}) const;
  void protect_workload(const std::string& name_or_path) const;
  // A user's program, each file that its arguments mention, and its standard input.
  void protect_command(std::span<const std::string> words) const;

  // Whether a document will go to standard output, by any name.
  [[nodiscard]] bool uses_standard_output() const;

  // Neither of these throws, so that one failure costs no other result. They say why they failed on standard
  // error, and finish_output() then gives false.
  // For tables and summaries, which go to standard error when a document has taken standard output.
  void print(std::string_view text) const;
  // Replaces a file whole, and adds to a pipe, a device or a stream of ours. False if it failed. If a file
  // that may not be replaced has appeared since the check, the document is saved beside it.
  bool write(const std::string& path, std::string_view document, Signals signals = Signals::end_wait) const;

 private:
  std::map<std::string, FileKind> kinds_;  // by path
};

// Makes a closed pipe or a limit on files' sizes fail one write, and not end this process. Call it first.
void start_output();
// Whether all that this process printed or wrote has arrived. Call it last.
[[nodiscard]] bool finish_output();

}  // namespace impel
