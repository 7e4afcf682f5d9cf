// Opening what `--json` or a server has saved, in this version or an earlier one. These throw InputError.
#pragma once

#include <functional>
#include <string>

#include "server/report/report.h"
#include "workloads/input/json.h"

namespace impel {

// One result in each format. Each is made only if it is asked for.
struct Views {
  std::function<std::string(bool details)> text;
  std::function<std::string()> json, markdown, junit, html;
  std::function<std::string()> callgrind;  // only a profile has it
};

[[nodiscard]] Views views_of(Report report);

// A comparison, a run, a ramp, a stress report, a profile, a program's counts or a trace. A compared
// program's arguments and last words are kept only if `shows_arguments`, or if the file was saved with
// --show-arguments.
[[nodiscard]] Views views_of_saved(const std::string& file, bool shows_arguments);

// Nothing if it is JSON, but not a comparison.
[[nodiscard]] std::optional<Report> read_saved_comparison(const std::string& file);

}  // namespace impel
