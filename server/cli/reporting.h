// The flags that choose a result's gates, its label and its output files.
#pragma once

#include "server/cli/commands.h"
#include "server/cli/output.h"
#include "server/report/saved.h"

namespace impel {

inline constexpr char kOldArgumentsHelp[] =
    "Keep the program's arguments from a file of 0.2.0, which always has them";

struct ReportFiles {
  std::optional<std::string> json, markdown, junit, html, callgrind;
  bool details = false;

  void add_to(std::vector<Option>& options, const char* html_help = "Write a page with charts");
  void add_callgrind_to(std::vector<Option>& options);
  // Prints the text, and writes the files.
  void write(const Views& views, const Outputs& outputs) const;
  void write_files(const Views& views, const Outputs& outputs) const;
};

// The gates that the user asked for. They are plain data, so that a shard can save them for the merge.
struct Gates {
  std::optional<std::string> baseline_file;
  std::optional<std::string> baseline;  // its text, after read_baseline()
  std::vector<std::string> gate;
  std::optional<double> tolerance;
  bool fail_if_slower = false;
  bool fail_if_unsettled = false;

  void add_to(std::vector<Option>& options, std::optional<std::string>& save_baseline);
  // These throw InputError.
  void read_baseline();
  void check_flags(bool is_timed, const std::optional<Program>& program) const;
};
BOOST_DESCRIBE_STRUCT(Gates, (),
                      (baseline_file, baseline, gate, tolerance, fail_if_slower, fail_if_unsettled))

// If the compared program failed and the reports will not quote its last line, prints that line on stderr.
void say_last_words(const Comparison& comparison);

// Applies the gates to a comparison and reports it. If a gate cannot apply, it throws InputError after
// reporting.
[[nodiscard]] ExitCode conclude(const Comparison& comparison, const Gates& gates, const ReportFiles& files,
                                const std::optional<std::string>& save_baseline, const Outputs& outputs);

class OriginOptions {
 public:
  void add_to(std::vector<Option>& options);
  // Call it before measuring, since the checkout may move on meanwhile.
  void find_commit();
  // Does not change the date or the version, which describe the measurement itself.
  void stamp(Origin& origin) const;

 private:
  Origin given_;
};

}  // namespace impel
