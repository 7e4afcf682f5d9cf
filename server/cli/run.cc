#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/log.h"
#include "server/base/text.h"
#include "server/cli/interrupt.h"
#include "server/cli/options.h"
#include "server/cli/progress.h"
#include "server/cli/reporting.h"
#include "server/report/run_summary.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"
#include "workloads/run/workload.h"

namespace impel {
namespace {

using nlohmann::json;

RunOutcome outcome_of(const json& event) {
  static const std::map<std::string, RunOutcome::State> kStates{{"passed", RunOutcome::State::passed},
                                                                {"failed", RunOutcome::State::failed},
                                                                {"crashed", RunOutcome::State::crashed},
                                                                {"cancelled", RunOutcome::State::cancelled}};
  RunOutcome outcome{kStates.at(event.at("state")), event.value("reason", "")};
  if (event.contains("format") || outcome.state == RunOutcome::State::failed)
    outcome.result = event.get<Result>();
  return outcome;
}

class RunCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"WORKLOAD", "", "A name from `impel list`, a scenario file or a trace", &workload_, true},
        {"--runtime", "NAME|PATH", "The runtime to measure (default impel)", &runtime_},
        {"--threads", "N", "Sending threads; other roles keep their counts",
         read_into(threads_, parse_small_whole)},
        {"--duration", "TIME", "How long to measure, such as 5s", read_into(duration_, parse_duration)},
        {"--passes", "N", "Replay a trace this many times, from cold", &passes_},
        {"--seed", "N", "Seed of the workload's random choices", &seed_},
        {"--json", "FILE", "Write the result there; - is standard output", &json_file_},
    };
    add_set_flag(options, settings_);
    add_runtime_flags(options, choices_);
    origin_.add_to(options);
    remote_.add_to(options, "Run it on this server");
    limits_.add_to(options);
    return options;
  }

  ExitCode run() override {
    const Outputs outputs({json_file_}, std::span{&choices_.policy, 1});
    outputs.protect_workload(workload_);
    const std::optional<Remote> remote = remote_.remote(outputs, limits_);
    if (json_file_) origin_.find_commit();
    RunOutcome outcome = remote ? run_on(*remote) : run_here(outputs);
    if (outcome.result) origin_.stamp(outcome.result->origin);
    outcome.result ? outputs.print(summary_of(outcome)) : say(summary_of(outcome));
    if (json_file_ && outcome.result) outputs.write(*json_file_, json_text(*outcome.result, 2) + "\n");
    if (outcome.state == RunOutcome::State::passed) return ExitCode::kSuccess;
    return outcome.state == RunOutcome::State::failed ? ExitCode::kCheckFailed : ExitCode::kUnfinished;
  }

 private:
  RunOutcome run_here(const Outputs& outputs) const {
    const RuntimeRegistry runtimes = runtimes_with_policies({&choices_.policy, 1}, outputs);
    RunRequest request{.workload = with_settings(load_workload(workload_), settings_),
                       .runtime = runtime_ ? runtimes.resolve(*runtime_) : runtimes.default_runtime(),
                       .options = choices_,
                       .threads = threads_,
                       .duration = duration_,
                       .passes = passes_,
                       .seed = seed_,
                       .limits = limits_.limits};
    outputs.protect(request.runtime.library, "runtime");
    RunProgress progress;
    return run_in_worker(request, [&](const Sample& sample) { progress.add(sample); }, stop_on_interrupt());
  }

  RunOutcome run_on(const Remote& remote) const {
    json order = remote.refer_to(workload_, settings_);
    const auto set = [&order](const char* key, const auto& value) {
      if (value) order[key] = *value;
    };
    set("runtime", runtime_);
    for (const RuntimeOption& option : kRuntimeOptions) {
      if (!(choices_.*option.value).empty()) order[option.key] = choices_.*option.value;
    }
    set("threads", threads_);
    set("duration", duration_);
    set("passes", passes_);
    set("seed", seed_);
    RunProgress progress;
    const auto on_event = [&](const std::string& name, const json& data) {
      if (name == "sample") progress.add(data.get<Sample>());
    };
    return outcome_of(remote.execute("/v1/runs", order, on_event, stop_on_interrupt()));
  }

  std::string workload_;
  std::vector<std::string> settings_;
  RuntimeOptions choices_;
  std::optional<std::string> runtime_, json_file_;
  std::optional<unsigned> threads_;
  std::optional<Duration> duration_;
  std::optional<std::uint64_t> passes_, seed_;
  OriginOptions origin_;
  RemoteOptions remote_;
  LimitOptions limits_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace impel
