#include "workloads/ramp/plan.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "workloads/base/input_error.h"
#include "workloads/compare/options_json.h"
#include "workloads/compare/plan.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/run/workload.h"
#include "workloads/scenario/scenario.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

constexpr Duration kDefaultRampBudget = 60s;
constexpr Duration kShortestStep = 20ms, kLongestStep = 2s;
// What starting a worker and warming it up add to a step.
constexpr Duration kStepOverhead = 30ms;
constexpr std::size_t kMostRates = 100, kMostRampSides = 12;
constexpr double kHighestRate = 1e9, kMostRampThreads = 256;

std::string role_in(const Scenario& scenario, const RampRequest& request) {
  std::vector<std::string> roles{kRoleNames.begin(), kRoleNames.end()}, present = scenario.roles();
  roles.emplace_back(kThreadsRole);
  if (scenario.threads_of(Role::send) > 0) present.emplace_back(kThreadsRole);
  const std::string choices =
      fmt::format("for {} it can be {}", in_quotes(request.workload.name), fmt::join(present, ", "));
  if (request.options.role.empty()) throw InputError{"a ramp needs a --role; " + choices};
  const std::string& role = roles[index_of_name("role", request.options.role, roles)];
  if (std::ranges::count(present, role) == 0)
    throw InputError{fmt::format("no thread of the workload has the role {}; {}",
                                 role == kThreadsRole ? "send" : role, choices)};
  return role;
}

// A comparison's plan has the same sides, and checks them and the budget against the limits.
std::vector<RampRow> sides_of(const RampRequest& request, Duration budget) {
  const RampOptions& options = request.options;
  CompareRequest sides{{request.workload},
                       request.runtimes,
                       {.choices = options.choices, .budget = budget, .seed = options.seed},
                       request.limits};
  sides.compares_every_policy = false;
  if (options.threads) sides.options.threads = {*options.threads};
  const ComparisonPlan plan = make_plan(sides);
  // They all live at once.
  if (plan.sides > kMostRampSides)
    throw InputError{fmt::format("a ramp may have at most {} sides", kMostRampSides)};
  std::vector<RampRow> rows;
  for (const PlannedRow& row : plan.rows) rows.push_back({row});
  return rows;
}

std::vector<double> checked_rates(const std::vector<double>& given, const LoadSearch& search) {
  if (given.size() > kMostRates)
    throw InputError{fmt::format("--rates may name at most {} steps", kMostRates)};
  for (const double rate : given) {
    if (rate >= 1 && rate <= search.most && (!search.is_threads || rate == std::floor(rate))) continue;
    throw InputError{fmt::format("each of --rates must be {} from 1 to {:.0f}, not {}",
                                 search.is_threads ? "a number of senders" : "a rate", search.most, rate)};
  }
  std::set<double> distinct{given.begin(), given.end()};
  // The throughput of several senders is judged by that of one.
  if (search.is_threads && !given.empty()) distinct.insert(1);
  return {distinct.begin(), distinct.end()};
}

// A budget is shared by the steps that a ramp usually needs. If that makes them short, they rise faster.
void choose_step_length(RampPlan& plan) {
  const std::size_t sides = plan.ramp.rows.size();
  const auto length_for = [&](std::size_t steps) {
    return plan.budget * 9 / 10 / static_cast<std::int64_t>(steps * sides) - kStepOverhead;
  };
  Duration length = length_for(!plan.rates.empty()      ? plan.rates.size()
                               : plan.search.is_threads ? 8
                                                        : 13 + 4 * sides);
  if (plan.rates.empty() && !plan.search.is_threads && length < 100ms) {
    plan.search.factor = 4;
    length = length_for(7 + 4 * sides);
  }
  plan.step_duration = std::clamp(length, kShortestStep, kLongestStep);
  if (!plan.rates.empty() && length < kShortestStep) {
    throw InputError{fmt::format("a budget of {} is too short for these steps; raise --budget",
                                 format_duration(plan.budget))};
  }
  // With fewer than ten operations in a step, nothing could fall behind.
  if (!plan.search.is_threads)
    plan.search.least = std::ceil(10 * plan.role_threads / to_seconds(plan.step_duration));
  plan.search.first = std::max(plan.search.first, plan.search.least);
}

}  // namespace

void to_json(Json& json, const RampOptions& options) { write_options(json, options); }

RampOptions read_ramp_options(Fields& request) { return read_options<RampOptions>(request, parse_rate); }

void check_ramp_settings(const RampOptions& options, const std::vector<std::string>& settings) {
  const std::string role = folded(options.role), own = role == kThreadsRole ? "send.count" : role + ".rate";
  for (const std::string& setting : settings) {
    if (const std::string key = plain_key(setting.substr(0, setting.find('=')));
        key == own || key == "duration")
      throw InputError{fmt::format("a ramp chooses {} itself; use --rates and --budget", key)};
  }
}

RampPlan plan_ramp(const RampRequest& request) {
  const RampOptions& options = request.options;
  Scenario scenario = scenario_of(request.workload);
  RampPlan plan{.ramp = {.workload = request.workload.name, .role = role_in(scenario, request)},
                .budget = options.budget.value_or(std::min(kDefaultRampBudget, request.limits.duration))};
  Ramp& ramp = plan.ramp;
  if (ramp.role == kThreadsRole && options.threads)
    throw InputError{
        "--role threads chooses the number of senders, so it takes no --threads; --rates names them"};
  if (options.fail_below == 0.0) throw InputError{"--fail-below must be more than 0"};
  ramp.rows = sides_of(request, plan.budget);
  ramp.budget_seconds = to_seconds(plan.budget);
  ramp.fail_below = options.fail_below;
  ramp.options = {json_text(options)};
  if (request.workload.kind != Workload::Kind::trace) ramp.scenario = {*request.workload.content};

  scenario.set_senders(ramp.rows.front().threads);
  if (ramp.role == kThreadsRole) {
    const auto others = static_cast<double>(scenario.total_threads() - scenario.threads_of(Role::send));
    plan.search = {.first = 1,
                   .least = 1,
                   .most = std::min(request.limits.threads - others, kMostRampThreads),
                   .is_threads = true};
  } else {
    const auto role = static_cast<Role>(std::ranges::find(kRoleNames, ramp.role) - kRoleNames.begin());
    plan.role_threads = scenario.threads_of(role);
    plan.search = {.first = role == Role::send                              ? 100e3
                            : role == Role::associate || role >= Role::weak ? 10e3
                                                                            : 1e3,
                   .most = kHighestRate};
  }
  std::vector<double> rates = options.rates;
  if (options.fail_below) {
    plan.gated_load = std::ceil(*options.fail_below);
    if (plan.gated_load > plan.search.most)
      throw InputError{fmt::format("--fail-below may be at most {:.0f}", plan.search.most)};
    if (!rates.empty()) rates.push_back(*plan.gated_load);
  }
  plan.rates = checked_rates(rates, plan.search);
  choose_step_length(plan);
  return plan;
}

}  // namespace impel
