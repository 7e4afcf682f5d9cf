#include <fmt/format.h>

#include <cstdlib>
#include <random>
#include <thread>

#include "server/base/text.h"
#include "server/cli/interrupt.h"
#include "server/cli/options.h"
#include "server/cli/reporting.h"
#include "server/report/stress_report.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"
#include "workloads/stress/catalog.h"
#include "workloads/stress/stress.h"

namespace impel {
namespace {

constexpr std::uint64_t kMostSenders = 256;
constexpr Duration kShortestHangTimeout = std::chrono::seconds{1};

std::vector<std::size_t> scenarios_named(const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const StressScenario& scenario : kStressScenarios) names.emplace_back(scenario.name);
  std::vector<std::size_t> indexes;
  for (const std::string& name : wanted.empty() ? names : wanted) {
    const std::size_t index = index_of_name("stress scenario", name, names);
    if (std::ranges::count(indexes, index) == 0) indexes.push_back(index);
  }
  return indexes;
}

class StressCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"--duration", "TIME", "How long in all (default 30s); every scenario gets a turn",
         read_into(duration_, parse_positive_duration)},
        {"--runtime", "NAME|PATH", "The runtime to stress (default impel)", &runtime_},
        {"--scenario", "NAME,...", "Only these scenarios", &scenarios_},
        {"--seed", "N", "The first turn's seed (default: a fresh one)", &seed_},
        {"--threads", "N", "Sending threads (default: twice the cores, and at least 4)", &threads_}};
    add_runtime_flags(options, pinned_);
    options.insert(options.end(),
                   {{"--hang-timeout", "TIME", "No progress for this long is a hang (default 5s)",
                     read_into(hang_timeout_, parse_duration)},
                    {"--json", "FILE", "Write the turns there; - is standard output", &json_file_},
                    {"--list", "", "List the scenarios, and run none", &list_}});
    origin_.add_to(options);
    return options;
  }

  ExitCode run() override {
    if (list_) return list();
    const Outputs outputs({json_file_}, std::span{&pinned_.policy, 1});
    const RuntimeRegistry runtimes = runtimes_with_policies({&pinned_.policy, 1}, outputs);
    const Runtime runtime = runtime_ ? runtimes.resolve(*runtime_) : runtimes.default_runtime();
    outputs.protect(runtime.library, "runtime");
    StressRequest request{.setting = setting_for(runtime),
                          .scenarios = scenarios_named(scenarios_),
                          .duration = duration_,
                          .seed = seed_.value_or(std::random_device{}())};
    const std::string rcu = pin_options(runtime, request.setting);

    StressReport report{request, runtime.name, rcu, flags_to_repeat(request.setting), Origin::now()};
    if (json_file_) origin_.find_commit();
    origin_.stamp(report.origin);
    for (const RuntimeOption& option : kRuntimeOptions) {
      const auto pinned = request.setting.variables.find(option.variable);
      if (pinned != request.setting.variables.end())
        pinned->second = runtime.as_loaded(option, pinned->second);
    }
    outputs.print(report.heading());
    const std::stop_token stop = stop_on_interrupt();
    const std::vector<Turn> turns =
        run_stress(request, [&](const Turn& turn) { outputs.print(stress_line(report.entry(turn))); }, stop);
    const Json document = report.document(turns, stop.stop_requested());
    const Outline outline = stress_outline(document);
    outputs.print(outline.conclusion + '\n');
    if (json_file_) outputs.write(*json_file_, json_text(document, 2) + '\n');

    if (outline.outcome == Outcome::error) return ExitCode::kBadInput;
    if (std::ranges::count(turns, Turn::Verdict::failed, &Turn::verdict) > 0) return ExitCode::kCheckFailed;
    const bool unfinished = stop.stop_requested() || std::ranges::any_of(turns, &Turn::is_finding);
    return unfinished ? ExitCode::kUnfinished : ExitCode::kSuccess;
  }

 private:
  static ExitCode list() {
    TextTable table{"ll"};
    for (const auto& [name, summary] : kStressScenarios) table.add({std::string{name}, std::string{summary}});
    Outputs{}.print(table.render());
    return ExitCode::kSuccess;
  }

  [[nodiscard]] StressSetting setting_for(const Runtime& runtime) const {
    StressSetting setting{.worker = installation_prefix() / "libexec/impel/impel-stress",
                          .library = runtime.library};
    const std::uint64_t senders = threads_.value_or(
        std::clamp<std::uint64_t>(2 * std::thread::hardware_concurrency(), setting.senders, kMostSenders));
    if (senders < 1 || senders > kMostSenders) {
      throw InputError{fmt::format("--threads: must be from 1 to {}", kMostSenders)};
    }
    setting.senders = senders;
    if (hang_timeout_) setting.hang_timeout = *hang_timeout_;
    if (setting.hang_timeout < kShortestHangTimeout) {
      throw InputError{"--hang-timeout: must be at least " + format_duration(kShortestHangTimeout)};
    }
    return setting;
  }

  // Has the runtime check the options, as it would for a run. Returns the reclamation scheme in force.
  std::string pin_options(const Runtime& runtime, StressSetting& setting) const {
    const RuntimeOptions in_force = describe_runtime(runtime, pinned_).in_force;
    for (const RuntimeOption& option : kRuntimeOptions) {
      const char* inherited = std::getenv(option.variable);
      const bool is_pinned = !(pinned_.*option.value).empty() || (inherited != nullptr && *inherited != '\0');
      if (is_pinned && in_force.*option.value != kNoChoice)
        setting.variables[option.variable] = in_force.*option.value;
    }
    return in_force.rcu;
  }

  [[nodiscard]] std::vector<std::string> flags_to_repeat(const StressSetting& setting) const {
    std::vector<std::string> words{"--threads", std::to_string(setting.senders)};
    if (runtime_) words.insert(words.end(), {"--runtime", *runtime_});
    for (const RuntimeOption& option : kRuntimeOptions) {
      const auto pinned = setting.variables.find(option.variable);
      if (pinned != setting.variables.end())
        words.insert(words.end(), {fmt::format("--{}", option.key), pinned->second});
    }
    if (hang_timeout_) words.insert(words.end(), {"--hang-timeout", format_duration(setting.hang_timeout)});
    return words;
  }

  RuntimeOptions pinned_;  // rounds vary the others
  Duration duration_ = std::chrono::seconds{30};
  std::optional<Duration> hang_timeout_;
  std::optional<std::string> runtime_, json_file_;
  std::vector<std::string> scenarios_;
  std::optional<std::uint64_t> seed_, threads_;
  bool list_ = false;
  OriginOptions origin_;
};

}  // namespace

std::unique_ptr<Command> make_stress_command() { return std::make_unique<StressCommand>(); }

}  // namespace impel
