#include "server/cli/watched_program.h"

#include <fmt/core.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/http/program_router.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/run/supervisor.h"

namespace impel {

void WatchedProgram::add_to(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--listen", "HOST:PORT",
        "While it runs, serve /metrics and a live page. Any address but loopback needs a token", &listen_},
       {"--token-file", "FILE", "Holds the token for the live page; or set IMPEL_TOKEN", &token_file_},
       {"--show-arguments", "", "Keep the program's arguments, which may hold a password, with its counts",
        &shows_arguments_}});
  add_runtime_flags(options, choices_);
  origin_.add_to(options);
  options.push_back({"PROGRAM", "", "The program and its arguments, after --", &program_.command, true});
}

void WatchedProgram::prepare(const Outputs& outputs) {
  if (token_file_ && !listen_) throw InputError("--token-file is only for use with --listen");
  outputs.protect(token_file_, "token file");
  outputs.protect_command(program_.command);
  impel_ = runtimes_with_policies(policy(), outputs).default_runtime();
  // The options are checked as for a run, so that a mistake is reported before the program starts.
  in_force_ = describe_runtime(impel_, choices_).in_force;
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (!(choices_.*option.value).empty()) choices_.*option.value = in_force_.*option.value;
  }
  set_runtime_options(program_, impel_, choices_);
  substitution_.emplace().load_in(program_);
}

// The counts serve only to tell whether any process has loaded Impel.
std::optional<int> WatchedProgram::run_unwatched() {
  std::optional<SharedCounts> counts;
  try {
    counts.emplace(program_, SharedCounts::Detail::totals);
  } catch (const std::runtime_error& error) {
    // This happens under `ulimit -f`, for example. The program can run without the counts.
    say(fmt::format("impel: whether the program loads Impel is not checked: {}\n", error.what()));
  }
  program_.variables["IMPEL_STATISTICS"] = "1";
  const auto publish = [&](pid_t) {
    if (counts) counts->publish();
  };
  const auto status = run_beside({.program = program_, .prepare = publish});
  if (counts && counts->processes() == 0) say_not_loaded("");
  return status;
}

WatchedProgram::Ending WatchedProgram::watch_to_end(Purpose purpose, const Outputs& outputs) {
  if (purpose != Purpose::only_serving) origin_.find_commit();
  if (outputs.uses_standard_output()) program_.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  const std::optional<std::string> token = listen_ ? find_token(token_file_) : std::nullopt;
  const Address address = listen_ ? listening_address(*listen_, token.has_value()) : Address{};

  ProgramWatch watch{program_, in_force_, shows_arguments_};
  if (purpose == Purpose::profile) watch.add_profile(program_, *substitution_);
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
  StandIn stand_in{program_, start_watching, keep_timeline, outputs.uses_standard_output()};
  if (purpose == Purpose::profile) stand_in.patience_with_orphans = kPatienceWithOrphans;

  Ending ending;
  std::vector<ProcessState> still_running;
  if (purpose == Purpose::only_serving) {
    ending.status = run_beside(stand_in);
  } else {
    // The documents include the program's exit status, and only its parent can learn that.
    ProgramEnding as_parent = run_as_parent(stand_in);
    ending.status = as_parent.status;
    still_running = std::move(as_parent.still_running);
  }
  if (ending.status) watch.set_ending(*ending.status);
  ending.report = watch.report();
  origin_.stamp(ending.report.origin);
  if (purpose == Purpose::profile) {
    ending.profile = watch.profile(still_running);
    ending.profile->origin = ending.report.origin;
  }
  if (ending.report.counts.processes == 0) {
    say_not_loaded(", so nothing was counted");
  } else if (!ending.profile && ending.report.counts.running.processes > 0 && isatty(STDERR_FILENO) != 0) {
    say("impel: the program has ended, and what its running children do from now on is not counted\n");
  }
  return ending;
}

void WatchedProgram::say_not_loaded(const char* consequence) const {
  say(fmt::format("impel: neither {} nor a child of it was seen to load Impel{}. {}\n",
                  in_quotes(program_.command.front()), consequence, substitution_->why_not_loaded(program_)));
}

}  // namespace impel
