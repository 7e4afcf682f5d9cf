#include <fmt/core.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/cli/options.h"
#include "server/cli/reporting.h"
#include "server/http/program_router.h"
#include "workloads/base/input_error.h"
#include "workloads/input/json.h"
#include "workloads/input/spelling.h"
#include "workloads/process/stand_in.h"
#include "workloads/program/substitution.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

class ExecCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"--json", "FILE", "When it ends, write the counts of the program and its children here", &json_},
        {"--listen", "HOST:PORT",
         "While it runs, serve /metrics and a live page. Any address but loopback needs a token", &listen_},
        {"--token-file", "FILE", "Holds the token for the live page; or set IMPEL_TOKEN", &token_file_},
        {"--show-arguments", "", "Keep the program's arguments, which may hold a password, with its counts",
         &shows_arguments_},
    };
    add_runtime_flags(all, choices_);
    origin_.add_to(all);
    all.push_back({"PROGRAM", "", "The program and its arguments, after --", &program_.command, true});
    return all;
  }

  ExitCode run() override {
    if (token_file_ && !listen_) throw InputError("--token-file is only for use with --listen");
    return static_cast<ExitCode>(end_like(run_to_end().value_or(0)));
  }

 private:
  // These give the program's wait status, if this process is its parent.
  std::optional<int> run_to_end() {
    const Outputs outputs({json_}, std::span{&choices_.policy, 1});
    outputs.protect(token_file_, "token file");
    outputs.protect_command(program_.command);
    const Runtime impel = runtimes_with_policies({&choices_.policy, 1}, outputs).default_runtime();
    // Checked as a run's are, so that a mistake is reported before the program starts.
    const RuntimeOptions in_force = describe_runtime(impel, choices_).in_force;
    for (const RuntimeOption& option : kRuntimeOptions) {
      if (!(choices_.*option.value).empty()) choices_.*option.value = in_force.*option.value;
    }
    set_runtime_options(program_, impel, choices_);
    const Substitution substitution{Substitution::Programs::all};
    substitution.load_in(program_);
    return json_ || listen_ ? watch_to_end(in_force, substitution, outputs) : run_unwatched(substitution);
  }

  // The counts serve only to tell whether any process has loaded Impel.
  std::optional<int> run_unwatched(const Substitution& substitution) {
    std::optional<SharedCounts> counts;
    try {
      counts.emplace(program_, SharedCounts::Detail::totals);
    } catch (const std::runtime_error& error) {
      // As under `ulimit -f`. The program can do without them.
      say(fmt::format("impel: whether the program loads Impel is not checked: {}\n", error.what()));
    }
    program_.variables["IMPEL_STATISTICS"] = "1";
    const auto publish = [&](pid_t) {
      if (counts) counts->publish();
    };
    const auto status = run_beside({.program = program_, .prepare = publish});
    if (counts && counts->processes() == 0) say_not_loaded(substitution, "");
    return status;
  }

  std::optional<int> watch_to_end(const RuntimeOptions& in_force, const Substitution& substitution,
                                  const Outputs& outputs) {
    if (json_) origin_.find_commit();
    if (outputs.uses_standard_output()) program_.descriptors[STDOUT_FILENO] = STDERR_FILENO;
    const std::optional<std::string> token = listen_ ? find_token(token_file_) : std::nullopt;
    const Address address = listen_ ? listening_address(*listen_, token.has_value()) : Address{};

    ProgramWatch watch{program_, in_force, shows_arguments_};
    ProgramRouter router{watch, token};
    HttpLoad load;
    std::optional<HttpServer> server;
    const auto start_watching = [&](pid_t program) {
      watch.start();
      if (!listen_) return;
      watch.start_sampling(program);
      watch.add_moment();
      server.emplace(address, HttpLimits{.connections = 256}, router, load);
      if (address.port == 0 || isatty(STDERR_FILENO) != 0)
        say(fmt::format("impel: listening on http://{}\n", server->address().to_string()));
    };
    const auto keep_timeline = [&] {
      if (listen_) watch.add_moment();
    };
    const StandIn stand_in{program_, start_watching, keep_timeline, outputs.uses_standard_output()};
    // Only a parent learns how the program has ended, which the document says.
    const std::optional<int> status = json_ ? run_as_parent(stand_in).status : run_beside(stand_in);

    if (status) watch.set_ending(*status);
    ProgramReport report = watch.report();
    origin_.stamp(report.origin);
    if (report.counts.processes == 0) {
      say_not_loaded(substitution, ", so nothing was counted");
    } else if (report.counts.running.processes > 0 && isatty(STDERR_FILENO) != 0) {
      say("impel: the program has ended, and what its running children do from now on is not counted\n");
    }
    if (json_) outputs.write(*json_, json_text(report, 2) + "\n");
    return status;
  }

  void say_not_loaded(const Substitution& substitution, const char* consequence) const {
    say(fmt::format("impel: neither {} nor a child of it was seen to load Impel{}. {}\n",
                    in_quotes(program_.command.front()), consequence, substitution.why_not_loaded(program_)));
  }

  std::optional<std::string> json_, listen_, token_file_;
  bool shows_arguments_ = false;
  RuntimeOptions choices_;
  OriginOptions origin_;
  Launch program_{.is_users_program = true};
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace impel
