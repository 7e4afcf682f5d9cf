#include "server/base/log.h"
#include "server/cli/watched_program.h"
#include "server/report/profile_report.h"

namespace impel {
namespace {

class ProfileCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"--details", "", "Print longer tables", &files_.details},
        {"--json", "FILE", "Write everything that was counted", &files_.json},
        {"--html", "FILE", "Write a page that can be sorted and searched", &files_.html},
        {"--markdown", "FILE", "Write the findings and the tables, for a pull request", &files_.markdown}};
    files_.add_callgrind_to(all);
    program_->add_to(all);
    return all;
  }

  // The program's exit code becomes ours, and the report goes to standard error.
  ExitCode run() override {
    const auto [status, has_run_on_impel] = run_to_end();
    program_.reset();  // this process may now die of the program's signal
    const int code = end_like(status);
    return code == 0 && !has_run_on_impel ? ExitCode::kBadInput : static_cast<ExitCode>(code);
  }

 private:
  std::pair<int, bool> run_to_end() {
    const Outputs outputs({files_.json, files_.html, files_.markdown, files_.callgrind}, program_->policy());
    program_->prepare(outputs);
    WatchedProgram::Ending ending = program_->watch_to_end(WatchedProgram::Purpose::profile, outputs);
    if (ending.report.counts.processes == 0) return {*ending.status, false};
    const Views views = views_of(std::move(*ending.profile));
    say(views.text(files_.details));
    files_.write_files(views, outputs);
    return {*ending.status, true};
  }

  ReportFiles files_;
  std::unique_ptr<WatchedProgram> program_ = std::make_unique<WatchedProgram>();
};

}  // namespace

std::unique_ptr<Command> make_profile_command() { return std::make_unique<ProfileCommand>(); }

}  // namespace impel
