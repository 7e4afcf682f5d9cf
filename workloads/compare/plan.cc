#include "workloads/compare/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "workloads/base/input_error.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/compare/statistics.h"
#include "workloads/compare/sweep.h"
#include "workloads/input/json.h"
#include "workloads/input/spelling.h"
#include "workloads/run/supervisor.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

constexpr Duration kDefaultRunDuration = std::chrono::milliseconds{30};
constexpr Duration kShortestDefaultRun = std::chrono::milliseconds{20};
constexpr Duration kLongestDefaultRun = std::chrono::milliseconds{200};
constexpr Duration kDefaultBudget = std::chrono::seconds{60};
constexpr std::int64_t kBlocksInABudgetForEachSide = 100;
constexpr unsigned kUsualBlocks = 50;
constexpr unsigned kFewestUsualBlocks = 12;
constexpr Duration kUsualTimeForARow = std::chrono::seconds{7};

void check_row_count(std::size_t rows) {
  if (rows > kMaxRows)
    throw InputError{
        fmt::format("a comparison may have at most {} rows, one for each workload and choice", kMaxRows)};
}

void check_options(const CompareRequest& request) {
  const auto& options = request.options;
  if (request.workloads.empty() || request.runtimes.empty()) {
    throw InputError{"a comparison needs a workload and a runtime"};
  }
  if (options.blocks == 0U || options.blocks > kMaxBlocks) {
    throw InputError{fmt::format("--blocks must be from 1 to {}", kMaxBlocks)};
  }
  if (!(options.margin >= 0 && options.margin <= 10)) throw InputError{"--margin must be from 0% to 1000%"};
  if (!(options.alpha >= 1e-9 && options.alpha <= 0.5)) throw InputError{"--alpha must be from 1e-9 to 0.5"};
  if (options.budget == Duration{}) throw InputError{"--budget must be more than 0"};
  if (options.counts_only && (options.budget || options.duration || !options.threads.empty())) {
    throw InputError{
        "--counts-only makes one pass on one thread, so it takes no --budget, --duration or --threads"};
  }
  const auto varies = [](const auto& values) { return values.size() > 1; };
  if (!options.sweep.empty() && (varies(request.runtimes) || varies(options.threads) ||
                                 std::any_of(options.choices.begin() + 1, options.choices.end(), varies)))
    throw InputError{"a sweep varies only the policy, so each other list may have just one value"};
  if (request.shards > 0 && options.budget)
    throw InputError{
        "a shard's share is fixed in advance, so it takes no --budget; --blocks says how long to measure"};
  if (request.shards > 0 && !options.sweep.empty() && !options.counts_only)
    throw InputError{"a sweep chooses what to time as it goes, so it can be spread only with --counts-only"};
  if (!options.counts_only && request.shards > options.blocks.value_or(kMaxBlocks))
    throw InputError{fmt::format("{} shards need at least as many --blocks", request.shards)};
  std::set<std::string> names;
  for (const auto& workload : request.workloads) {
    if (!names.insert(workload.name).second) {
      throw InputError{fmt::format("two workloads are named {}; rename one", in_quotes(workload.name))};
    }
  }
}

// Repeats each side once for each value. `field` gives the member that takes it.
template <typename Value>
void vary(std::vector<RunRequest>& sides, const std::vector<Value>& values, auto field) {
  if (values.empty()) return;
  check_row_count(sides.size() * values.size());
  for (const auto& side : std::exchange(sides, {})) {
    for (const auto& value : values) field(sides.emplace_back(side)) = value;
  }
}

// Makes one request per side, with no workload yet. A runtime other than Impel has no options, so it is
// always a single side.
std::vector<RunRequest> make_sides(const CompareRequest& request) {
  CompareOptions options = request.options;
  for (const std::string& sweep : options.sweep) {
    std::ranges::move(settings_in_sweep(sweep), std::back_inserter(options.choices.front()));
    check_row_count(options.choices.front().size());
  }
  const std::size_t most_choices = std::ranges::max(options.choices, {}, std::ranges::size).size();
  const bool every_policy = request.compares_every_policy && options.choices.front().empty() &&
                            std::max({request.runtimes.size(), options.threads.size(), most_choices}) < 2;
  std::vector<RunRequest> all;
  bool choices_apply = false;
  for (const auto& runtime : request.runtimes) {
    std::vector<RunRequest> sides{{.runtime = runtime, .seed = options.seed, .limits = request.limits}};
    const RuntimeDescription description = describe_runtime(runtime);
    for (std::size_t i = 0; i < kRuntimeOptions.size() && !description.choices.empty(); ++i) {
      choices_apply = true;
      std::vector<std::string> values = options.choices[i];
      if (i == 0 && every_policy) {
        for (const Choice& policy : description.choices.at("policies")) values.push_back(policy.name);
      }
      vary(sides, values, [&](RunRequest& run) -> auto& { return run.options.*kRuntimeOptions[i].value; });
    }
    vary(sides, options.threads, std::mem_fn(&RunRequest::threads));
    all.insert(all.end(), sides.begin(), sides.end());
    check_row_count(all.size() * request.workloads.size());
  }
  if (!choices_apply && (options.counts_only || most_choices > 0))
    throw InputError{"only Impel has cache counts, policies and other choices: add it to --runtimes"};
  return all;
}

bool is_set_by_environment(const RuntimeOption& option) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view{value != nullptr ? value : ""};
  };
  // Without the C library's restartable sequences, Impel falls back on epochs.
  return !variable(option.variable).empty() ||
         (option.value == &RuntimeOptions::rcu &&
          variable("GLIBC_TUNABLES").find("glibc.pthread.rseq=0") != std::string_view::npos);
}

// Each label holds what differs between the sides, and what the environment has chosen for them.
void label_sides(std::span<PlannedRow> sides, const CompareOptions& options) {
  std::vector<std::vector<std::string>> labels(sides.size());
  const auto add_if_it_varies = [&](auto word_of) {
    std::set<std::string> words;
    for (const auto& side : sides) words.insert(word_of(side));
    words.erase(kNoChoice);
    for (std::size_t index = 0; words.size() > 1 && index < sides.size(); ++index) {
      if (auto word = word_of(sides[index]); word != kNoChoice) labels[index].push_back(std::move(word));
    }
  };
  for (std::size_t index = 0; index < sides.size(); ++index) {
    if (sides[index].build) labels[index].push_back(clean_text(*sides[index].build));
  }
  add_if_it_varies([](const PlannedRow& row) { return row.runtime; });
  for (const RuntimeOption& option : kRuntimeOptions)
    add_if_it_varies([&](const PlannedRow& row) { return row.options.*option.value; });
  add_if_it_varies([](const PlannedRow& row) {
    return row.threads == 1 ? "1 thread" : fmt::format("{} threads", row.threads);
  });

  std::map<std::string, int> uses;
  for (std::size_t index = 0; index < sides.size(); ++index) {
    auto& side = sides[index];
    std::vector<std::string>& words = labels[index];
    if (words.empty()) words.push_back(side.has_counts ? side.options.policy : side.runtime);
    for (std::size_t i = 0; side.has_counts && i < kRuntimeOptions.size(); ++i) {
      const std::string& value = side.options.*kRuntimeOptions[i].value;
      if (options.choices[i].empty() && is_set_by_environment(kRuntimeOptions[i]) &&
          std::ranges::count(words, value) == 0)
        words.push_back(value);
    }
    side.side = fmt::format("{}", fmt::join(words, ", "));
    if (const int use = ++uses[side.side]; use > 1) side.side += fmt::format(" ({})", use);
  }
}

void choose_length(const CompareRequest& request, ComparisonPlan& plan) {
  const auto& options = request.options;
  const Duration allowed = request.limits.duration / std::ssize(request.workloads);
  if (options.budget > allowed) {
    throw InputError{fmt::format("a budget of {} for each workload is over the limit of {} in all",
                                 format_duration(*options.budget), format_duration(request.limits.duration))};
  }
  const bool is_fixed = options.blocks || request.shards > 0;
  plan.stops_when_settled = !is_fixed && (options.budget || !(options.duration || options.passes));
  plan.budget =
      plan.stops_when_settled ? options.budget.value_or(std::min(kDefaultBudget, allowed)) : options.budget;
  plan.outlasts_budget = options.needs_verdicts;
  plan.blocks =
      options.blocks.value_or(plan.stops_when_settled ? kMaxBlocks : std::max(kUsualBlocks, request.shards));
  plan.fits_blocks_to_speed = !is_fixed && !plan.stops_when_settled;
  if (options.passes || !request.workloads.front().content) return;  // it has a length of its own
  // Chooses the length of a run. Many short blocks give the narrowest interval, but longer ones catch rarer
  // stalls. More sides need more blocks, because the error rate is divided among more verdicts.
  const std::int64_t runs = kBlocksInABudgetForEachSide * std::int64_t(plan.sides * plan.sides);
  const Duration affordable = plan.budget ? *plan.budget / runs : kDefaultRunDuration;
  plan.run_duration = options.duration.value_or(std::clamp<Duration>(
      std::chrono::floor<std::chrono::milliseconds>(affordable), kShortestDefaultRun, kLongestDefaultRun));
  if (plan.stops_when_settled && !plan.is_sweep &&
      plan.run_duration * std::int64_t(plan.sides) > *plan.budget && options.duration) {
    throw InputError{fmt::format("one block takes longer than the budget of {}; --duration is for each run",
                                 format_duration(*plan.budget))};
  }
}

std::vector<unsigned> scaling_threads(const CompareOptions& options) {
  std::set<unsigned> counts(options.threads.begin(), options.threads.end());
  const unsigned most = std::clamp(describe_machine().cores, 2U, 64U);
  for (unsigned threads = 1; threads <= most; threads *= 2) counts.insert(threads);
  return {counts.begin(), counts.end()};
}

// The digest leaves out the program's folder, so that one build can be checked against another build's
// baseline.
Workload workload_of(const Program& program) {
  std::vector<std::string> words = program.command;
  words.front() = std::filesystem::path{words.front()}.filename();
  words.push_back(program.prepare.value_or(""));
  boost::crc_32_type digest;
  for (const std::string& word : words) digest.process_bytes(word.c_str(), word.size() + 1);
  return {.name = clean_text(words.front()), .digest = fmt::format("{:08x}", digest.checksum())};
}

// Without its rows yet.
ComparisonPlan start_plan(const CompareRequest& request, std::size_t sides) {
  const auto& options = request.options;
  ComparisonPlan plan{.sides = sides,
                      .seed = options.seed.value_or(1),
                      .margin = options.margin,
                      .alpha = options.alpha,
                      .is_sweep = !options.sweep.empty(),
                      .options = JsonText{json_text(options)},
                      .instrument = kInstrument};
  if (options.counts_only) return plan;
  choose_length(request, plan);
  if (plan.is_sweep) return plan;  // each of its stages has a plan of its own
  // Refuses too few blocks early, assuming two verdicts per row. The first block may show that there are
  // more.
  if (!plan.stops_when_settled)
    std::ignore = settle_blocks(plan, 2 * (sides - 1) * request.workloads.size(), kDefaultRunDuration);
  return plan;
}

void check_builds(const Program& program, const CompareOptions& options) {
  if (program.builds.empty()) return;
  const auto has_mark = [](const std::string& text) { return text.find(kBuildMark) != text.npos; };
  const bool is_in_prepare = has_mark(program.prepare.value_or(""));
  if (!is_in_prepare && std::ranges::none_of(program.command, has_mark)) {
    throw InputError{fmt::format(
        "--builds needs {0} in the command or in --prepare, as in `-- {0}/tool input`", kBuildMark)};
  }
  if (!options.sweep.empty()) throw InputError{"a sweep varies only the policy, so it takes no --builds"};
  for (const std::string& build : program.builds) {
    if (is_in_prepare && !is_plain_path(build))
      throw InputError{
          fmt::format("the shell of --prepare would misread the build {}; give it a plainer name, "
                      "with no spaces or quotes",
                      in_quotes(build))};
  }
}

ComparisonPlan plan_program(CompareRequest request) {
  const auto& options = request.options;
  if (options.duration || options.passes || !options.threads.empty()) {
    throw InputError{
        "a program chooses its own length and threads, so it takes no --duration, --passes or --threads; "
        "--budget or --blocks says how long to measure"};
  }
  const Workload workload = workload_of(*request.program);
  request.workloads = {workload};
  check_options(request);
  check_builds(*request.program, options);
  std::vector<std::optional<std::string>> builds{request.program->builds.begin(),
                                                 request.program->builds.end()};
  if (builds.empty()) builds.emplace_back();
  request.compares_every_policy = builds.size() == 1;
  const auto sides = make_sides(request);
  check_row_count(sides.size() * builds.size());
  ComparisonPlan plan = start_plan(request, sides.size() * builds.size());
  plan.program = request.program->as_shown();
  for (const RunRequest& side : sides) {
    const RuntimeOptions in_force = describe_runtime(side.runtime, side.options).in_force;
    for (const auto& build : builds) {
      plan.rows.push_back({{.workload = workload.name,
                            .workload_digest = workload.digest,
                            .runtime = side.runtime.name,
                            .options = in_force,
                            .counts_may_vary = true,
                            .build = build},
                           in_force.policy != kNoChoice});
    }
  }
  label_sides(plan.rows, options);
  return plan;
}

}  // namespace

std::uint64_t ComparisonPlan::scaling_runs() const {
  std::uint64_t runs = 0;
  for (const auto& row : rows) runs += row.scaling_threads.size() * kScalingRepeats;
  return runs;
}

unsigned settle_blocks(const ComparisonPlan& plan, std::size_t verdicts, Duration a_run) {
  const unsigned needed = verdicts == 0 || !plan.needs_verdicts ? 1 : blocks_needed(verdicts, plan.alpha);
  if (plan.fits_blocks_to_speed) {
    const auto affordable =
        std::clamp<std::int64_t>(kUsualTimeForARow / a_run, kFewestUsualBlocks, kUsualBlocks);
    return std::max(static_cast<unsigned>(affordable), needed);
  }
  if (plan.blocks < needed) {
    throw InputError{
        fmt::format("{} blocks are too few for a table of {} verdicts to reach any; use --blocks {} or more",
                    plan.blocks, verdicts, needed)};
  }
  return plan.blocks;
}

ComparisonPlan make_plan(const CompareRequest& request) {
  if (request.program) return plan_program(request);
  check_options(request);
  const auto& options = request.options;
  const auto sides = make_sides(request);
  ComparisonPlan plan = start_plan(request, sides.size());
  const auto scaling =
      options.scaling && !options.counts_only ? scaling_threads(options) : std::vector<unsigned>{};

  for (const auto& workload : request.workloads) {
    if (workload.kind == Workload::Kind::scenario) plan.scenarios[workload.name] = {*workload.content};
    for (auto run : sides) {
      // Sides that differ only in their threads share a scaling curve.
      const bool draws_curve = options.threads.empty() || run.threads == options.threads.front();
      run.workload = workload;
      run.passes = options.passes;
      run.duration = plan.run_duration > Duration{} ? plan.run_duration : options.duration;
      run = completed(std::move(run));
      auto& row = plan.rows.emplace_back(PlannedRow{
          {workload.name, workload.digest, *run.seed, run.passes, "", run.runtime.name, run.options,
           *run.threads, workload.kind == Workload::Kind::trace, workload.recorded_sends},
          run.options.policy != kNoChoice});
      row.is_counted_twice = run.runtime.own_policy_in(run.options.policy) != nullptr;
      if (draws_curve && row.threads > 0) row.scaling_threads = scaling;
    }
    label_sides(std::span{plan.rows}.last(plan.sides), options);
  }

  if (options.counts_only || plan.stops_when_settled || plan.is_sweep) return plan;
  const auto runs = static_cast<double>(plan.rows.size() * plan.blocks + plan.scaling_runs());
  if (runs * to_seconds(plan.run_duration) > to_seconds(request.limits.duration)) {
    throw InputError{fmt::format("{} runs of {} are over the limit of {}; --duration is for each run", runs,
                                 format_duration(plan.run_duration),
                                 format_duration(request.limits.duration))};
  }
  return plan;
}

}  // namespace impel
