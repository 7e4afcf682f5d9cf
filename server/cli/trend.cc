#include <fmt/core.h>

#include <set>

#include "server/cli/git.h"
#include "server/cli/reporting.h"
#include "server/report/trend_report.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

constexpr std::size_t kMostResultsInATrend = 2000;

std::set<std::filesystem::path> json_files_under(const std::string& folder) try {
  namespace fs = std::filesystem;
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    if (entry.is_regular_file() && folded(entry.path().extension().native()) == ".json") files.insert(entry);
    if (files.size() > kMostResultsInATrend)
      throw InputError{
          fmt::format("{} has more than the limit of {} JSON files", folder, kMostResultsInATrend)};
  }
  return files;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError{fmt::format("cannot read the folder {}: {}", folder, error.code().message())};
}

std::vector<std::string> failures_in(const Report& report) {
  std::vector<std::string> failures;
  for (const auto& [workload, side, name, outcome, detail] : report.checks) {
    if (outcome >= Outcome::failed)
      failures.push_back(fmt::format("{}, {}, {}: {}", workload, side, name, detail));
  }
  return failures;
}

class TrendCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"DIR", "", "A folder of what `impel compare --json` wrote; folders inside it count too",
             &folder_, true},
            {"--html", "FILE", "Draw every count and ratio in one page", &files_.html},
            {"--markdown", "FILE", "Write the steps and the tables, for a job summary", &files_.markdown},
            {"--json", "FILE", "Write the steps and every series", &files_.json}};
  }

  ExitCode run() override {
    const Outputs outputs{files_.json, files_.markdown, files_.html};
    TrendBuilder builder;
    std::vector<std::string> damaged;
    std::size_t others = 0;
    for (const std::filesystem::path& file : json_files_under(folder_)) {
      std::optional<Report> report;
      try {
        report = read_saved_comparison(file);
      } catch (const InputError& error) {
        damaged.push_back(fmt::format("Left out: {}", error.what()));
        outputs.protect(file, "name of a result");
        continue;
      }
      others += !report;
      if (!report) continue;
      outputs.protect(file, "name of a result");
      builder.add(file.lexically_relative(folder_), report->comparison, failures_in(*report));
    }
    std::vector<std::string> history = history_of(builder.commits(), ".");
    if (history.empty()) history = history_of(builder.commits(), folder_);
    Trend trend = std::move(builder).finish(history);
    trend.notes = notes_on(trend, history);
    if (trend.results.empty()) {
      throw InputError{fmt::format("{} holds no comparison; save each with `impel compare --json {}`{}",
                                   folder_, (std::filesystem::path{folder_} / "NAME.json").native(),
                                   damaged.empty() ? "" : ". " + damaged.front())};
    }
    trend.notes.insert(trend.notes.end(), damaged.begin(), damaged.end());
    if (others > 0)
      trend.notes.push_back(
          fmt::format("Left out: {} other JSON file{}, since only comparisons are followed.", others,
                      others == 1 ? "" : "s"));

    Outline outline = outline_of(trend);
    const std::string markdown = as_markdown(outline);
    if (!files_.html) outline.method.emplace_back("To draw them in a page, add --html FILE.");
    files_.write({.text = [&](bool) { return as_text(outline); },
                  .json = [&] { return as_json(trend); },
                  .markdown = [&] { return markdown; },
                  .html = [&] { return as_html(trend); }},
                 outputs);
    return ExitCode::kSuccess;
  }

 private:
  std::string folder_;
  ReportFiles files_;
};

}  // namespace

std::unique_ptr<Command> make_trend_command() { return std::make_unique<TrendCommand>(); }

}  // namespace impel
