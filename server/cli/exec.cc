#include "server/cli/watched_program.h"
#include "workloads/input/json.h"

namespace impel {
namespace {

class ExecCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"--json", "FILE", "When it ends, write the counts of the program and its children here", &json_}};
    program_->add_to(all);
    return all;
  }

  ExitCode run() override {
    const std::optional<int> status = run_to_end();
    program_.reset();  // this process may now die of the program's signal
    return static_cast<ExitCode>(end_like(status.value_or(0)));
  }

 private:
  // Gives the program's wait status, if this process is its parent.
  std::optional<int> run_to_end() {
    using enum WatchedProgram::Purpose;
    const Outputs outputs({json_}, program_->policy());
    program_->prepare(outputs);
    if (!json_ && !program_->listens()) return program_->run_unwatched();
    const WatchedProgram::Ending ending = program_->watch_to_end(json_ ? counts : only_serving, outputs);
    if (json_) outputs.write(*json_, json_text(ending.report, 2) + "\n");
    return ending.status;
  }

  std::optional<std::string> json_;
  std::unique_ptr<WatchedProgram> program_ = std::make_unique<WatchedProgram>();
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace impel
