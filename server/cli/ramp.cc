#include <fmt/core.h>

#include "server/cli/interrupt.h"
#include "server/cli/options.h"
#include "server/cli/progress.h"
#include "server/cli/reporting.h"
#include "server/report/ramp_report.h"
#include "workloads/input/units.h"
#include "workloads/ramp/run_ramp.h"
#include "workloads/run/workload.h"

namespace impel {
namespace {

void show_step(StatusLine& line, const Ramp& ramp) {
  const auto keep_up = std::ranges::count_if(ramp.rows, [&](const RampRow& row) {
    const auto step = std::ranges::find(row.steps, ramp.last_offered, &RampStep::offered);
    return step != row.steps.end() && step->passed();
  });
  line.show(fmt::format("{:5.1f} s  {}: {} of {} passed", ramp.elapsed_seconds,
                        load_in_words(ramp.role, ramp.last_offered.value_or(0)), keep_up,
                        std::ranges::count_if(ramp.rows, [](const RampRow& row) {
                          return row.limit != RampLimit::unsupported;
                        })));
}

class RampCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WORKLOAD", "", "A name from `impel list`, a scenario file or a trace", &workload_, true},
        {"--role", "ROLE", "The role whose rate rises, such as attach; or threads, for the number of senders",
         &options_.role},
        {"--rates", "A,B",
         "The steps, per second over all the role's threads (default: search for the limit)", &rates_},
        {"--budget", "TIME", "The longest to spend (default 60s)",
         read_into(options_.budget, parse_positive_duration)},
        {"--fail-below", "RATE", "Fail if a side does not sustain this",
         read_into(options_.fail_below, parse_rate)},
        {"--runtimes,--runtime", "A,B", "Names from `impel list`, or paths of libraries", &runtimes_}};
    add_choice_flags(all, options_.choices, ", by name or as a C file");
    all.push_back({"--threads", "N", "Sending threads", read_into(options_.threads, parse_small_whole)});
    all.push_back({"--seed", "N", "For the workload and the order of the turns", &options_.seed});
    add_set_flag(all, settings_);
    files_.add_to(all, "Write a page with the curves");
    origin_.add_to(all);
    remote_.add_to(all, "Measure on this server, as one entry of its queue");
    limits_.add_to(all);
    return all;
  }

  ExitCode run() override {
    for (const std::string& rate : rates_) options_.rates.push_back(parse_named("--rates", rate, parse_rate));
    check_ramp_settings(options_, settings_);
    const Outputs outputs({files_.json, files_.markdown, files_.junit, files_.html},
                          options_.choices.front());
    outputs.protect_workload(workload_);
    const std::optional<Remote> remote = remote_.remote(outputs, limits_);
    origin_.find_commit();
    Ramp ramp = remote ? ramp_on(*remote) : ramp_here(outputs);
    if (!ramp.last_offered) throw std::runtime_error{"the ramp was cancelled before its first step ended"};
    origin_.stamp(ramp.origin);
    files_.write(views_of(ramp), outputs);
    return !ramp.finished  ? ExitCode::kUnfinished
           : ramp.passed() ? ExitCode::kSuccess
                           : ExitCode::kCheckFailed;
  }

 private:
  [[nodiscard]] Ramp ramp_here(const Outputs& outputs) const {
    const RampRequest request{with_settings(load_workload(workload_), settings_),
                              named_runtimes(runtimes_, options_.choices.front(), outputs), options_,
                              limits_.limits};
    StatusLine line;
    return run_ramp(request, {[&](const Ramp& so_far) { show_step(line, so_far); }}, stop_on_interrupt());
  }

  [[nodiscard]] Ramp ramp_on(const Remote& remote) const {
    Json order = remote.refer_to(workload_, settings_);
    order.update({{"options", options_}, {"runtimes", runtimes_}});
    StatusLine line;
    const auto on_event = [&](const std::string& name, const Json& data) {
      if (name == "step") show_step(line, data.get<Ramp>());
    };
    const Json ending = remote.execute("/v1/ramps", order, on_event, stop_on_interrupt());
    if (ending.contains("rows")) return ending.get<Ramp>();
    const std::string reason = ending.value("reason", "the ramp did not finish");
    if (ending.at("state") == "failed") throw InputError{reason};
    throw std::runtime_error{reason};
  }

  std::string workload_;
  std::vector<std::string> runtimes_, rates_, settings_;
  RampOptions options_;
  ReportFiles files_;
  OriginOptions origin_;
  RemoteOptions remote_;
  LimitOptions limits_;
};

}  // namespace

std::unique_ptr<Command> make_ramp_command() { return std::make_unique<RampCommand>(); }

}  // namespace impel
