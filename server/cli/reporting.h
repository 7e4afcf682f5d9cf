// The flags that say what a result is held to, what it is called, and where it is written.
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

// It is plain data, so that a shard can carry it to the merge.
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

// On stderr, if its program failed and the reports will not quote it.
void say_last_words(const Comparison& comparison);

// Holds a comparison to the gates, and reports it. Then it throws InputError if a gate cannot apply.
[[nodiscard]] ExitCode conclude(Comparison comparison, const Gates& gates, const ReportFiles& files,
                                const std::optional<std::string>& save_baseline, const Outputs& outputs);

class OriginOptions {
 public:
  void add_to(std::vector<Option>& options);
  // Call it before measuring, since the checkout may move on meanwhile.
  void find_commit();
  // Leaves the date and the version, which are those of whoever measured.
  void stamp(Origin& origin) const;

 private:
  Origin given_;
};

}  // namespace impel
