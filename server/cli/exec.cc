#include <fmt/core.h>
#include <unistd.h>

#include "server/cli/options.h"
#include "server/cli/reporting.h"
#include "server/http/program_router.h"
#include "workloads/base/input_error.h"
#include "workloads/input/json.h"
#include "workloads/process/stand_in.h"
#include "workloads/program/environment.h"

namespace impel {
namespace {

// A failure is ignored: standard error is the program's, and may be closed.
void say_beside_program(const std::string& line) { std::fputs(("impel: " + line + "\n").c_str(), stderr); }

// Only a person is told. A file or a pipe gets the program's output and nothing else.
void warn_of_gaps(const ProgramCounts& counts) {
  if (isatty(STDERR_FILENO) == 0) return;
  if (counts.processes == 0) {
    say_beside_program("nothing was counted, because neither the program nor a child of it loaded Impel");
  } else if (counts.running.processes > 0) {
    say_beside_program("the program has ended, and what its running children do from now on is not counted");
  }
}

class ExecCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"--json", "FILE", "When it ends, write the counts of the program and its children here", &json_},
        {"--listen", "HOST:PORT",
         "While it runs, serve /metrics and a live page. Any address but loopback needs a token", &listen_},
        {"--token-file", "FILE", "Holds the token for the live page; or set IMPEL_TOKEN", &token_file_},
    };
    add_runtime_flags(all, choices_);
    origin_.add_to(all);
    all.push_back({"PROGRAM", "", "The program and its arguments, after --", &program_.command, true});
    return all;
  }

  ExitCode run() override {
    if (token_file_ && !listen_) throw InputError("--token-file is only for use with --listen");
    return static_cast<ExitCode>(end_like(run_to_end()));
  }

 private:
  // These give the program's wait status.
  int run_to_end() {
    const Outputs outputs{json_};
    const Runtime impel = runtimes_with_policies({&choices_.policy, 1}, outputs).default_runtime();
    const RuntimeOptions in_force = load_impel_in(program_, impel, choices_);
    if (json_ || listen_) return watch_to_end(in_force, outputs);
    program_.variables["IMPEL_STATISTICS"] = "1";
    // A policy that was compiled for this run has to be removed after it.
    if (impel.own_policies.empty() || !impel.own_policies.front().temporary_folder) become(program_);
    return run_to_its_end({program_, [](pid_t) {}, [] {}});
  }

  int watch_to_end(const RuntimeOptions& in_force, const Outputs& outputs) {
    if (json_) origin_.find_commit();
    outputs.protect(token_file_, "token file");
    for (const std::string& word : program_.command) outputs.protect(word, "program or one of its arguments");
    if (json_ == "-") program_.descriptors[STDOUT_FILENO] = STDERR_FILENO;
    const std::optional<std::string> token = listen_ ? find_token(token_file_) : std::nullopt;
    const Address address = listen_ ? listening_address(*listen_, token.has_value()) : Address{};

    ProgramWatch watch{program_, in_force};
    ProgramRouter router{watch, token};
    HttpLoad load;
    std::optional<HttpServer> server;
    const auto start_serving = [&](pid_t program) {
      if (!listen_) return;
      watch.start_sampling(program);
      watch.add_moment();
      server.emplace(address, HttpLimits{.connections = 256}, router, load);
      if (address.port == 0 || isatty(STDERR_FILENO) != 0)
        say_beside_program("listening on http://" + server->address().to_string());
    };
    const auto keep_timeline = [&] {
      if (listen_) watch.add_moment();
    };
    const int status =
        run_to_its_end({program_, start_serving, keep_timeline, outputs.uses_standard_output()});

    watch.set_ending(status);
    ProgramReport report = watch.report();
    origin_.stamp(report.origin);
    warn_of_gaps(report.counts);
    try {
      if (json_) outputs.write(*json_, json_text(report, 2) + "\n");
    } catch (const InputError& error) {
      if (status == 0) throw;
      say_beside_program(error.what());  // the program's own failure matters more
    }
    return status;
  }

  std::optional<std::string> json_, listen_, token_file_;
  RuntimeOptions choices_;
  OriginOptions origin_;
  Launch program_{.is_users_program = true};
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace impel
