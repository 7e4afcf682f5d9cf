#include "server/cli/reporting.h"

namespace impel {
namespace {

class ReportCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{{"FILE", "",
                             "What --json wrote, in any version; a run in a server's data folder; or a trace",
                             &file_, true}};
    all.push_back({"--show-arguments", "", kOldArgumentsHelp, &shows_arguments_});
    files_.add_to(all);
    files_.add_callgrind_to(all);
    return all;
  }

  // The report shows the gates' results, but they do not affect this command's exit code.
  ExitCode run() override {
    const Outputs outputs{files_.json, files_.markdown, files_.junit, files_.html, files_.callgrind};
    outputs.protect(file_, "result");
    files_.write(views_of_saved(file_, shows_arguments_), outputs);
    return ExitCode::kSuccess;
  }

 private:
  std::string file_;
  bool shows_arguments_ = false;
  ReportFiles files_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace impel
