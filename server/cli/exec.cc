#include "server/cli/options.h"
#include "workloads/program/environment.h"

namespace impel {
namespace {

class ExecCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"PROGRAM", "", "The program and its arguments, after --", &program_.command, true}};
    add_runtime_flags(options, choices_);
    return options;
  }

  // This process becomes the program, so its signals, terminal and exit code are the program's own.
  ExitCode run() override {
    load_impel_in(program_, choices_);
    program_.variables["IMPEL_STATISTICS"] = "1";
    become(program_);
  }

 private:
  RuntimeOptions choices_;
  Launch program_{.is_users_program = true};
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace impel
