#include "workloads/compare/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "workloads/compare/statistics.h"
#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

constexpr Duration kDefaultRunDuration = std::chrono::milliseconds{30};
constexpr unsigned kUsualBlocks = 50;
constexpr unsigned kFewestUsualBlocks = 12;
constexpr Duration kUsualTimeForARow = std::chrono::seconds{7};
constexpr std::size_t kMaxRows = 1000;

void check_row_count(std::size_t rows) {
  if (rows > kMaxRows) throw InputError{fmt::format("a comparison may have at most {} rows", kMaxRows)};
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
  if (options.counts_only && (options.duration || !options.threads.empty())) {
    throw InputError{"--counts-only makes one pass on one thread, so it takes no --duration or --threads"};
  }
  for (const auto* list : {&options.policies, &options.invalidations, &options.associations, &options.rcus}) {
    for (const std::string& item : *list) {
      // Further down, an empty choice stands for the default.
      if (folded(item).empty() || item.find('\0') != item.npos) {
        throw InputError{fmt::format("a list has the item {}, where a name is needed", in_quotes(item))};
      }
    }
  }
  std::set<std::string> names;
  for (const auto& workload : request.workloads) {
    if (!names.insert(workload.name).second) {
      throw InputError{fmt::format("two workloads are named {}; rename one", in_quotes(workload.name))};
    }
  }
}

// Repeats each side once for each value.
template <typename Value, typename Field>
void vary(std::vector<RunRequest>& sides, const std::vector<Value>& values, Field RunRequest::* field) {
  if (values.empty()) return;
  check_row_count(sides.size() * values.size());
  for (const auto& side : std::exchange(sides, {})) {
    for (const auto& value : values) sides.emplace_back(side).*field = value;
  }
}

std::vector<std::string> policies_to_compare(const CompareRequest& request,
                                             const RuntimeDescription& runtime) {
  const auto& options = request.options;
  const bool other_sides =
      std::max({request.runtimes.size(), options.invalidations.size(), options.associations.size(),
                options.rcus.size(), options.threads.size()}) > 1;
  if (!options.policies.empty() || other_sides) return options.policies;
  std::vector<std::string> every_policy;
  every_policy.reserve(runtime.policies.size());
  for (const auto& policy : runtime.policies) every_policy.push_back(policy.name);
  return every_policy;
}

// Without a workload yet. A peer offers no choices, so it is one side whatever the lists say.
std::vector<RunRequest> make_sides(const CompareRequest& request) {
  const auto& options = request.options;
  std::vector<RunRequest> all;
  bool choices_apply = false;
  for (const auto& runtime : request.runtimes) {
    std::vector<RunRequest> sides{{.runtime = runtime, .seed = options.seed, .limits = request.limits}};
    if (const auto description = describe_runtime(runtime); !description.policies.empty()) {
      choices_apply = true;
      vary(sides, policies_to_compare(request, description), &RunRequest::policy);
      vary(sides, options.invalidations, &RunRequest::invalidation);
      vary(sides, options.associations, &RunRequest::associations);
      vary(sides, options.rcus, &RunRequest::rcu);
    }
    vary(sides, options.threads, &RunRequest::threads);
    all.insert(all.end(), sides.begin(), sides.end());
    check_row_count(all.size() * request.workloads.size());
  }
  if (!choices_apply && (options.counts_only || !options.policies.empty() || !options.invalidations.empty() ||
                         !options.associations.empty() || !options.rcus.empty())) {
    throw InputError{"only Impel has cache counts, policies and other choices: add it to --runtimes"};
  }
  return all;
}

// Each label holds only what differs between the sides.
void label_sides(std::span<PlannedRow> sides) {
  std::vector<std::vector<std::string>> labels(sides.size());
  const auto add_if_it_varies = [&](auto word_of) {
    std::set<std::string> words;
    for (const auto& side : sides) words.insert(word_of(side.timed));
    words.erase(kNoChoice);
    for (std::size_t index = 0; words.size() > 1 && index < sides.size(); ++index) {
      if (auto word = word_of(sides[index].timed); word != kNoChoice)
        labels[index].push_back(std::move(word));
    }
  };
  add_if_it_varies([](const RunRequest& run) { return run.runtime.name; });
  for (const auto field :
       {&RunRequest::policy, &RunRequest::invalidation, &RunRequest::associations, &RunRequest::rcu}) {
    add_if_it_varies([&](const RunRequest& run) { return run.*field; });
  }
  add_if_it_varies([](const RunRequest& run) {
    return run.threads == 1 ? "1 thread" : fmt::format("{} threads", run.threads.value_or(0));
  });

  std::map<std::string, int> uses;
  for (std::size_t index = 0; index < sides.size(); ++index) {
    auto& side = sides[index];
    side.side = fmt::format("{}", fmt::join(labels[index], ", "));
    if (side.side.empty()) side.side = side.has_counts ? side.timed.policy : side.timed.runtime.name;
    if (const int use = ++uses[side.side]; use > 1) side.side += fmt::format(" ({})", use);
  }
}

std::vector<unsigned> scaling_threads(const CompareOptions& options) {
  std::set<unsigned> counts(options.threads.begin(), options.threads.end());
  const unsigned most = std::clamp(describe_machine().cores, 2U, 64U);
  for (unsigned threads = 1; threads <= most; threads *= 2) counts.insert(threads);
  return {counts.begin(), counts.end()};
}

}  // namespace

std::uint64_t ComparisonPlan::scaling_runs() const {
  std::uint64_t runs = 0;
  for (const auto& row : rows) runs += row.scaling_threads.size() * kScalingRepeats;
  return runs;
}

unsigned settle_blocks(const CompareOptions& options, std::size_t verdicts, Duration a_run) {
  const unsigned needed = verdicts == 0 ? 1 : blocks_needed(verdicts, options.alpha);
  if (!options.blocks) {
    const auto affordable =
        std::clamp<std::int64_t>(kUsualTimeForARow / a_run, kFewestUsualBlocks, kUsualBlocks);
    return std::max(static_cast<unsigned>(affordable), needed);
  }
  if (*options.blocks < needed) {
    throw InputError{
        fmt::format("{} blocks are too few for a table of {} verdicts to reach any; use --blocks {} or more",
                    *options.blocks, verdicts, needed)};
  }
  return *options.blocks;
}

ComparisonPlan make_plan(const CompareRequest& request) {
  check_options(request);
  const auto& options = request.options;
  const auto sides = make_sides(request);
  ComparisonPlan plan{.sides = sides.size(),
                      .blocks = options.counts_only ? 0 : options.blocks.value_or(kUsualBlocks)};
  if (!options.counts_only && !options.passes)
    plan.run_duration = options.duration.value_or(kDefaultRunDuration);
  const auto scaling =
      options.scaling && !options.counts_only ? scaling_threads(options) : std::vector<unsigned>{};

  for (const auto& workload : request.workloads) {
    for (auto run : sides) {
      // Sides that differ only in their threads share a scaling curve.
      const bool draws_curve = options.threads.empty() || run.threads == options.threads.front();
      run.workload = workload;
      run.passes = options.passes;
      run.duration = plan.run_duration > Duration{} ? plan.run_duration : options.duration;
      auto& row = plan.rows.emplace_back(PlannedRow{.timed = completed(std::move(run))});
      row.has_counts = row.timed.policy != kNoChoice;
      if (draws_curve && row.timed.threads > 0U) row.scaling_threads = scaling;
    }
    label_sides(std::span{plan.rows}.last(plan.sides));
  }

  // Cost and latency at least. The first block shows what else there is to judge.
  std::ignore =
      settle_blocks(options, 2 * (plan.rows.size() - request.workloads.size()), kDefaultRunDuration);
  const auto runs = static_cast<double>(plan.rows.size() * plan.blocks + plan.scaling_runs());
  if (runs * to_seconds(plan.run_duration) > to_seconds(request.limits.duration)) {
    throw InputError{fmt::format("{} runs of {} are over the limit of {}; --duration is for each run", runs,
                                 format_duration(plan.run_duration),
                                 format_duration(request.limits.duration))};
  }
  return plan;
}

}  // namespace impel
