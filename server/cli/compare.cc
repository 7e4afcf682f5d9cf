#include "workloads/compare/compare.h"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>
#include <system_error>

#include "server/base/files.h"
#include "server/cli/interrupt.h"
#include "server/cli/options.h"
#include "server/cli/progress.h"
#include "server/report/report.h"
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
The measures are cpu_time, children included, and peak_memory, of the largest process.)";

// The file that running `name` would run, if there is one.
std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders{name.find('/') != name.npos ? ":" : path ? path : "/bin:/usr/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto file = std::filesystem::path{folder} / name;
    if (std::error_code error; is_regular_file(file, error) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

bool is_workload(const std::string& name) try {
  std::ignore = load_workload(name);
  return true;
} catch (const InputError&) {
  return false;
}

class CompareCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WORKLOAD", "", "Built-in names, scenario files or traces", &workloads_},
        {"--runtimes,--runtime", "A,B", "Names from `impel list`, or paths of libraries", &runtimes_},
        {"--threads", "N,M", "Numbers of senders", &threads_},
        {"--prepare", "COMMAND", "A shell command to run before each run of a program, unmeasured",
         &program_.prepare},
        {"--in-turn", "", "For a program that cannot run twice at once; adds wall_time", &program_.in_turn},
        {"--counts-only", "", "Only count what the caches do, and time nothing", &options_.counts_only},
        {"--baseline", "FILE", "Fail if a gated count is above this file's", &baseline_},
        {"--gate", "A,B",
         "The counts that may not rise: misses, probes, growths, flushes, bytes, or none (default "
         "misses,bytes)",
         &gate_},
        {"--save-baseline", "FILE", "Save the counts as a baseline, if every check passes", &save_baseline_},
        {"--tolerance", "5%", "How far above the baseline is allowed (default 0)",
         read_into(tolerance_, parse_fraction)},
        {"--fail-if-slower", "", "Fail if anything is shown to be slower than the first", &fail_if_slower_},
        {"--fail-if-unsettled", "", "Fail if a verdict is still open at the end", &fail_if_unsettled_},
        {"--budget", "TIME", "The longest to spend on each workload (default 60s)",
         read_into(options_.budget, parse_positive_duration)},
        {"--margin", "5%", "A smaller difference in time counts as none (default 5%)",
         read_into(margin_, parse_fraction)},
        {"--alpha", "0.05", "The chance allowed of any wrong verdict (default 0.05)",
         read_into(alpha_, parse_fraction)},
        {"--blocks", "N", "Time everything this many times, and not until it is settled",
         read_into(options_.blocks, parse_small_whole)},
        {"--duration", "TIME", "The length of each timed run (default 30ms to 200ms)",
         read_into(options_.duration, parse_positive_duration)},
        {"--passes", "N", "Instead of a duration: replay each trace N times, from cold", &options_.passes},
        {"--seed", "N", "For the workloads and the order of the runs", &options_.seed},
        {"--json", "FILE", "Write everything that was measured", &json_},
        {"--markdown", "FILE", "Write the tables, for a pull request", &markdown_},
        {"--junit", "FILE", "Write each check as a test case", &junit_},
        {"--html", "FILE", "Write a page with charts; also measures scaling over threads", &html_},
    };
    for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i) {
      const std::string key = kRuntimeOptions[i].key, plural = kRuntimeOptions[i].plural;
      all.insert(all.begin() + 1 + static_cast<std::ptrdiff_t>(i),
                 {"--" + plural + (key == plural ? "" : ",--" + key), "A,B",
                  fmt::format("Each {} to compare{}", kRuntimeOptions[i].noun,
                              i == 0 ? "; all of them if nothing else varies" : ""),
                  &options_.choices[i]});
    }
    remote_.add_to(all, "Measure on this server, as one entry of its queue");
    limits_.add_to(all);
    all.push_back({"--", "", kProgramHelp, &program_.command});
    return all;
  }

  ExitCode run() override {
    settle_what_to_run();
    check_flags();
    BaselineGate gate{tolerance_.value_or(0)};
    if (!gate_.empty()) gate.counts = gated_counts(gate_);
    if (has_program() && std::ranges::count(gate.counts, "probes") > 0)
      throw InputError{"a program's probes are not counted; gate on misses, growths, flushes or bytes"};
    const auto baseline = read_baseline();
    const Outputs outputs{json_, markdown_, junit_, html_, save_baseline_};
    outputs.protect(baseline_, "baseline", save_baseline_);
    for (const auto& name : workloads_) outputs.protect_workload(name);
    if (has_program()) outputs.protect(find_program(program_.command.front()), "program");
    for (const auto& word : program_.command) outputs.protect(word, "program or one of its arguments");

    const auto remote = remote_.remote(outputs, limits_);
    if (remote && has_program())
      throw InputError{
          "a server never runs a program on request; leave out --server, or send it a trace from `impel "
          "record`"};
    auto comparison = remote ? compare_on(*remote) : compare_here(outputs);
    if (!comparison) throw std::runtime_error{"the comparison was cancelled, so nothing was written"};
    Report report{.comparison = std::move(*comparison),
                  .fail_if_slower = fail_if_slower_,
                  .fail_if_unsettled = fail_if_unsettled_};
    check_gates_apply(report);
    if (baseline) report.hold_to(*baseline, gate);

    fmt::print(outputs.console(), "{}", as_text(report));
    std::fflush(outputs.console());
    write_reports(report, outputs);
    if (report.worst_outcome() == Check::Outcome::error) {
      throw InputError{
          fmt::format("{} lacks a row, or its workload has changed; take a new one with --save-baseline in "
                      "place of --baseline",
                      *baseline_)};
    }
    return report.worst_outcome() == Check::Outcome::failed ? ExitCode::kCheckFailed : ExitCode::kSuccess;
  }

 private:
  [[nodiscard]] bool has_program() const { return !program_.command.empty(); }

  // Workloads may follow "--" too, as they could before programs did.
  void settle_what_to_run() {
    auto& words = program_.command;
    if (has_program() && (!workloads_.empty() || !find_program(words.front())) &&
        std::ranges::all_of(words, is_workload)) {
      workloads_.insert(workloads_.end(), words.begin(), words.end());
      words.clear();
    }
    if (workloads_.empty() && !has_program())
      throw InputError{"name a WORKLOAD, or a PROGRAM after --; see `impel compare --help`"};
    if (!workloads_.empty() && has_program())
      throw InputError{fmt::format("give workloads or a program, not both: {} stands before --",
                                   in_quotes(workloads_.front()))};
    if (!has_program() && (program_.prepare || program_.in_turn))
      throw InputError{"--prepare and --in-turn are for a program, which follows --"};
  }

  void check_flags() const {
    if (tolerance_ && !baseline_) throw InputError{"--tolerance is for --baseline; for timings use --margin"};
    if (options_.counts_only &&
        (fail_if_slower_ || fail_if_unsettled_ || margin_ || alpha_ || options_.blocks)) {
      throw InputError{
          "--counts-only takes no timings, so no --fail-if-slower, --fail-if-unsettled, --margin, --alpha or "
          "--blocks"};
    }
    if (!gate_.empty() && !baseline_) throw InputError{"--gate is for --baseline"};
  }

  // A gate with nothing to look at would always pass.
  void check_gates_apply(const Report& report) const {
    const std::string gate = fail_if_slower_      ? "--fail-if-slower"
                             : fail_if_unsettled_ ? "--fail-if-unsettled"
                                                  : "";
    if (!gate.empty() && report.comparison.workloads().front().size() < 2) {
      throw InputError{gate + " needs two sides, as in --policies A,B or --runtimes A,B"};
    }
    // A program that fails is not timed, and the failure is the news.
    if (has_program() && !report.comparison.passed()) return;
    if (!gate.empty() && count_verdicts(report.comparison, true) == 0) {
      throw InputError{gate + " has nothing to judge: no side shares a measure with the first"};
    }
    if ((baseline_ || save_baseline_) &&
        std::ranges::none_of(report.comparison.rows, [](const Row& row) { return row.counts.has_value(); })) {
      throw InputError{"a baseline holds cache counts, which only Impel has: add it to --runtimes"};
    }
  }

  [[nodiscard]] std::optional<Baseline> read_baseline() const try {
    if (!baseline_) return std::nullopt;
    return parse_baseline(read_whole_file(*baseline_), *baseline_);
  } catch (const std::system_error& error) {
    throw InputError{fmt::format("cannot read the baseline {}: {}", *baseline_, error.code().message())};
  }

  [[nodiscard]] CompareOptions chosen_options() const {
    CompareOptions options = options_;
    for (const auto& count : threads_)
      options.threads.push_back(parse_named("--threads", count, parse_small_whole));
    options.margin = margin_.value_or(options.margin);
    options.alpha = alpha_.value_or(options.alpha);
    options.needs_verdicts = fail_if_slower_;
    options.scaling = html_.has_value();
    return options;
  }

  [[nodiscard]] std::optional<Comparison> compare_here(const Outputs& outputs) const {
    CompareRequest request{.options = chosen_options(), .limits = limits_.limits};
    for (const auto& name : workloads_) request.workloads.push_back(load_workload(name));
    const RuntimeRegistry registry;
    for (const auto& name : runtimes_) request.runtimes.push_back(registry.resolve(name));
    if (runtimes_.empty()) request.runtimes.push_back(registry.default_runtime());
    for (const Runtime& runtime : request.runtimes) outputs.protect(runtime.library, "runtime");
    ComparisonProgress progress;
    const auto show = [&](const CompareProgress& now) { progress.show(now); };
    return has_program() ? compare_program(program_, request, show, stop_on_interrupt())
                         : compare(request, {.on_progress = show}, stop_on_interrupt());
  }

  [[nodiscard]] std::optional<Comparison> compare_on(const Remote& remote) const {
    nlohmann::json order{{"options", chosen_options()}, {"runtimes", runtimes_}};
    for (const auto& name : workloads_) order["workloads"].push_back(remote.refer_to(name));
    ComparisonProgress progress;
    const auto on_event = [&](const std::string& name, const nlohmann::json& data) {
      if (name == "progress") progress.show(data.get<CompareProgress>());
    };
    const auto ending = remote.execute("/v1/comparisons", order, on_event, stop_on_interrupt());
    if (ending.contains("rows")) return ending.get<Comparison>();
    if (ending.at("state") == "cancelled") return std::nullopt;
    throw std::runtime_error{ending.value("reason", "the comparison did not finish")};
  }

  void write_reports(const Report& report, const Outputs& outputs) const {
    if (json_) outputs.write(*json_, as_json(report));
    if (markdown_) outputs.write(*markdown_, as_markdown(report));
    if (junit_) outputs.write(*junit_, as_junit(report));
    if (html_) outputs.write(*html_, as_html(report));
    if (save_baseline_ && report.worst_outcome() < Check::Outcome::failed) {
      outputs.write(*save_baseline_, format_baseline(baseline_of(report.comparison)));
    } else if (save_baseline_) {
      fmt::print(stderr, "impel: the baseline was not saved, because a check did not pass\n");
    }
  }

  std::vector<std::string> workloads_, runtimes_, threads_, gate_;
  Program program_;
  CompareOptions options_;
  std::optional<std::string> baseline_, save_baseline_;
  bool fail_if_slower_ = false, fail_if_unsettled_ = false;
  std::optional<double> tolerance_, margin_, alpha_;
  std::optional<std::string> json_, markdown_, junit_, html_;
  RemoteOptions remote_;
  LimitOptions limits_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace impel
