#include "workloads/compare/compare.h"

#include <fmt/core.h>

#include "server/cli/interrupt.h"
#include "server/cli/options.h"
#include "server/cli/progress.h"
#include "server/cli/reporting.h"
#include "server/cli/slurm.h"
#include "workloads/compare/judge.h"
#include "workloads/input/json.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/workload.h"

namespace impel {
namespace {

constexpr char kProgramHelp[] =
    R"(To compare on a program of your own:

  impel compare [OPTIONS] -- PROGRAM ARGS...

The program runs many times, with no standard input, and its output is not shown.
Several copies run at once on one core, unless --in-turn is given.
{dir} in an argument or in --prepare is a fresh, empty folder for each run.
{build} there, or in the program's name, is each value of --builds in turn.
The measures are cpu_time, children included, and peak_memory, of the largest process.)";

unsigned parse_exit_code(std::string_view text) {
  if (parse_whole(text) > 255) throw InputError{"an exit code is from 0 to 255"};
  return parse_small_whole(text);
}

// The arguments to pass to each shard: all but --slurm and the output flags, which the submitting command
// handles.
std::vector<std::string> arguments_for_shards(std::span<const std::string> typed) {
  constexpr std::array<std::string_view, 6> kOurs{"--slurm", "--json", "--markdown",
                                                  "--junit", "--html", "--save-baseline"};
  std::vector<std::string> kept;
  auto word = typed.begin();
  for (; word != typed.end() && *word != "--"; ++word) {
    const std::size_t equals = word->find('=');
    if (std::ranges::count(kOurs, word->substr(0, equals)) == 0) {
      kept.push_back(*word);
    } else if (equals == word->npos) {
      ++word;
    }
  }
  kept.insert(kept.end(), word, typed.end());
  return kept;
}

class CompareCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WORKLOAD", "", "Built-in names, scenario files or traces", &workloads_},
        {"--sweep", "POLICY:P=A,B", "Compare every combination of these values; may be repeated",
         Reader{.assign = [this](const std::string& sweep) { options_.sweep.push_back(sweep); },
                .repeats = true}},
        {"--runtimes,--runtime", "A,B", "Names from `impel list`, or paths of libraries", &runtimes_},
        {"--builds", "OLD,NEW", "Builds of a program to compare; each replaces {build}", &program_.builds},
        {"--threads", "N,M", "Numbers of sending threads", &threads_},
        {"--prepare", "COMMAND", "A shell command to run before each run of a program, unmeasured",
         &program_.prepare},
        {"--in-turn", "", "For a program that cannot run twice at once; adds wall_time", &program_.in_turn},
        {"--expect-exit", "N", "The exit code with which a program ends normally (default 0)",
         read_into(program_.expected_exit, parse_exit_code)},
        {"--allow-different-output", "", "Compare sides even if their program prints something else",
         &program_.allows_different_output},
        {"--show-arguments", "", "Keep a program's arguments, --prepare and last words in reports and files",
         &program_.shows_arguments},
        {"--counts-only", "", "Only count what the caches do, and time nothing", &options_.counts_only},
        {"--budget", "TIME", "The longest to spend on each workload (default 60s)",
         read_into(options_.budget, parse_positive_duration)},
        {"--margin", "5%", "A smaller difference in time counts as none (default 5%)",
         read_into(margin_, parse_fraction)},
        {"--alpha", "0.05", "The chance allowed of any wrong verdict (default 0.05)",
         read_into(alpha_, parse_fraction)},
        {"--blocks", "N", "Time everything exactly this many times",
         read_into(options_.blocks, parse_small_whole)},
        {"--duration", "TIME", "The length of each timed run (default 30ms to 200ms)",
         read_into(options_.duration, parse_positive_duration)},
        {"--passes", "N", "Instead of a duration: replay each trace N times, from cold", &options_.passes},
        {"--seed", "N", "For the workloads and the order of the runs", &options_.seed},
        {"--shard", "K/N", "Run one of N shares, and save it with --json for `impel merge`",
         read_into(share_, parse_share)},
        {"--slurm", "N", "Run N shares on the nodes of a Slurm cluster, and merge them",
         read_into(slurm_, [](const std::string& text) { return parse_share("1/" + text).of; })},
    };
    add_choice_flags(all, options_.choices, ", by name or as a C file; all if nothing else varies");
    std::rotate(all.begin() + 1, all.end() - kRuntimeOptions.size(), all.end());
    add_set_flag(all, settings_);
    gates_.add_to(all, save_baseline_);
    files_.add_to(all, "Write a page with charts; also measures scaling over threads");
    origin_.add_to(all);
    remote_.add_to(all, "Measure on this server, as one entry of its queue");
    limits_.add_to(all);
    all.push_back({"--", "", kProgramHelp, &program_.command});
    return all;
  }

  ExitCode run() override {
    check_what_to_run();
    check_flags();
    gates_.read_baseline();
    const Outputs outputs(
        {files_.json, files_.markdown, files_.junit, files_.html, {save_baseline_, FileKind::baseline}},
        policy_choices());
    outputs.protect(gates_.baseline_file, "baseline", save_baseline_);
    for (const auto& name : workloads_) outputs.protect_workload(name);
    for (const Program& build : program_.each_build()) {
      outputs.protect_command(build.command);
      if (build.prepare) outputs.protect_command({&*build.prepare, 1});
    }

    const auto remote = remote_.remote(outputs, limits_);
    if (remote && has_program())
      throw InputError{
          "a server never runs a program on request; leave out --server, or send it a trace from `impel "
          "record`"};
    if (remote && (share_ || slurm_))
      throw InputError{"--server measures on one machine, so it takes no --shard or --slurm"};
    origin_.find_commit();
    if (share_) return run_share(outputs);
    Comparison comparison = unless_cancelled(remote   ? compare_on(*remote)
                                             : slurm_ ? compare_on_slurm(outputs)
                                                      : compare_here(outputs));
    origin_.stamp(comparison.origin);
    return conclude(comparison, gates_, files_, save_baseline_, outputs);
  }

 private:
  [[nodiscard]] bool has_program() const { return !program_.command.empty(); }

  void check_what_to_run() const {
    if (workloads_.empty() && !has_program())
      throw InputError{"name a WORKLOAD, or a PROGRAM after --; see `impel compare --help`"};
    if (!workloads_.empty() && has_program())
      throw InputError{fmt::format("give workloads or a program, not both: {} stands before --{}",
                                   in_quotes(workloads_.front()),
                                   program_.builds.empty() ? "" : ". Separate builds with a comma")};
    if (!has_program() && !program_.builds.empty())
      throw InputError{
          "--builds is for a program, which follows --; to compare builds of a runtime, use --runtimes"};
    if (has_program() && !settings_.empty()) throw InputError{"--set is for a scenario, not a program"};
    if (!has_program() &&
        (program_.prepare || program_.in_turn || program_.expected_exit || program_.allows_different_output))
      throw InputError{
          "--prepare, --in-turn, --expect-exit and --allow-different-output are for a program, which follows "
          "--"};
  }

  void check_flags() const {
    if (options_.counts_only && (margin_ || alpha_ || options_.blocks))
      throw InputError{"--counts-only takes no timings, so no --margin, --alpha or --blocks"};
    gates_.check_flags(!options_.counts_only, has_program() ? std::optional{program_} : std::nullopt);
    if (share_ && slurm_) throw InputError{"--slurm runs every shard, so it takes no --shard"};
    if (share_ && !files_.json) throw InputError{"--shard needs --json FILE, which `impel merge` reads"};
    if (share_ && (files_.markdown || files_.junit || files_.html || save_baseline_))
      throw InputError{
          "a shard is too little to report; give --markdown, --junit, --html and --save-baseline to `impel "
          "merge`"};
  }

  template <typename Value>
  static Value unless_cancelled(std::optional<Value> value) {
    if (!value) throw std::runtime_error{"the comparison was cancelled, so nothing was written"};
    return std::move(*value);
  }

  [[nodiscard]] CompareOptions chosen_options() const {
    CompareOptions options = options_;
    for (const auto& count : threads_)
      options.threads.push_back(parse_named("--threads", count, parse_small_whole));
    options.margin = margin_.value_or(options.margin);
    options.alpha = alpha_.value_or(options.alpha);
    options.needs_verdicts = gates_.fail_if_slower;
    options.scaling = files_.html && !slurm_;
    return options;
  }

  [[nodiscard]] std::vector<std::string> policy_choices() const {
    std::vector<std::string> policies = options_.choices.front();
    policies.insert(policies.end(), options_.sweep.begin(), options_.sweep.end());
    return policies;
  }

  [[nodiscard]] CompareRequest local_request(const Outputs& outputs) const {
    CompareRequest request{.options = chosen_options(),
                           .limits = limits_.limits,
                           .shards = share_ ? share_->of : slurm_.value_or(0)};
    if (has_program()) request.program = program_;
    for (const auto& name : workloads_)
      request.workloads.push_back(with_settings(load_workload(name), settings_));
    request.runtimes = named_runtimes(runtimes_, policy_choices(), outputs);
    return request;
  }

  [[nodiscard]] std::optional<Comparison> compare_here(const Outputs& outputs) const {
    const CompareRequest request = local_request(outputs);
    ComparisonProgress progress;
    const auto show = [&](const CompareProgress& now) { progress.show(now); };
    return compare(request, {.on_progress = show}, stop_on_interrupt());
  }

  // Runs one shard. The gates are applied later, by the merge.
  [[nodiscard]] ExitCode run_share(const Outputs& outputs) const {
    const CompareRequest request = local_request(outputs);
    Shard shard = [&] {
      ComparisonProgress progress;
      return unless_cancelled(run_shard(
          request, *share_, [&](const CompareProgress& now) { progress.show(now); }, stop_on_interrupt()));
    }();
    if (has_program()) say_last_words(judge(shard.plan, shard.observations));
    shard.gates = gates_;
    origin_.stamp(shard.observations.origin);
    if (outputs.write(*files_.json, format_shard(shard))) {
      outputs.print(
          fmt::format("Shard {0}/{1} is saved. Give all {1} files to `impel merge` for the answer.\n",
                      share_->number, share_->of));
    }
    return ExitCode::kSuccess;
  }

  [[nodiscard]] std::optional<Comparison> compare_on_slurm(const Outputs& outputs) const {
    // The request is checked now, so that a mistake is reported before the wait in Slurm's queue.
    const CompareRequest request = local_request(outputs);
    std::ignore = make_plan(request);
    auto shards = run_on_slurm(arguments_for_shards(arguments), *slurm_, stop_on_interrupt());
    return shards ? std::optional{merge(std::move(*shards))} : std::nullopt;
  }

  [[nodiscard]] std::optional<Comparison> compare_on(const Remote& remote) const {
    nlohmann::json order{{"options", chosen_options()}, {"runtimes", runtimes_}};
    for (const auto& name : workloads_) order["workloads"].push_back(remote.refer_to(name, settings_));
    ComparisonProgress progress;
    const auto on_event = [&](const std::string& name, const nlohmann::json& data) {
      if (name == "progress") progress.show(data.get<CompareProgress>());
    };
    const auto ending = remote.execute("/v1/comparisons", order, on_event, stop_on_interrupt());
    if (ending.contains("rows")) return ending.get<Comparison>();
    if (ending.at("state") == "cancelled") return std::nullopt;
    throw std::runtime_error{ending.value("reason", "the comparison did not finish")};
  }

  std::vector<std::string> workloads_, runtimes_, threads_, settings_;
  Program program_;
  CompareOptions options_;
  std::optional<double> margin_, alpha_;
  std::optional<Share> share_;
  std::optional<unsigned> slurm_;
  Gates gates_;
  std::optional<std::string> save_baseline_;
  ReportFiles files_;
  OriginOptions origin_;
  RemoteOptions remote_;
  LimitOptions limits_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace impel
