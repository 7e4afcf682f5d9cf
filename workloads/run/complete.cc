// Checking a request, and filling in what it leaves open.
#include <fmt/format.h>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"
#include "workloads/run/workload.h"
#include "workloads/scenario/scenario.h"

namespace impel {
namespace {

constexpr std::uint64_t kMostPasses = 1'000'000'000;

void settle_threads(RunRequest& request, Scenario& scenario) {
  const unsigned senders = scenario.threads_of(Role::send);
  if (senders == 0 && request.threads.value_or(0) > 0) {
    throw InputError{
        fmt::format("threads sets the number of senders, and {} has none; edit the scenario's counts",
                    in_quotes(request.workload.name))};
  }
  if (senders > 0 && request.threads == 0U) throw InputError{"threads must be at least 1"};
  if (request.counts_only && request.threads > 1U) {
    throw InputError{"a counts-only run has one thread, so it takes no number of threads"};
  }
  request.threads = request.threads.value_or(request.counts_only ? std::min(senders, 1U) : senders);
  scenario.set_senders(*request.threads);
  if (scenario.total_threads() > request.limits.threads) {
    throw InputError{fmt::format("{} threads in all are more than the limit of {}", scenario.total_threads(),
                                 request.limits.threads)};
  }
}

void settle_length(RunRequest& request, const Scenario& scenario) {
  const bool is_trace = request.workload.kind == Workload::Kind::trace;
  if (request.passes && !is_trace) {
    throw InputError{fmt::format("passes replays a trace, and {} is a scenario; give a duration",
                                 in_quotes(request.workload.name))};
  }
  if (request.passes == 0U || request.passes > kMostPasses) {
    throw InputError{fmt::format("passes must be from 1 to {}", kMostPasses)};
  }
  if (request.duration && request.passes) throw InputError{"give either passes or a duration, not both"};
  if (request.duration && request.counts_only) {
    throw InputError{"a counts-only run has a fixed length, so it takes no duration"};
  }
  if (request.counts_only && is_trace) request.passes = request.passes.value_or(1);
  if (request.counts_only || request.passes) return;

  request.duration = request.duration.value_or(scenario.duration);
  if (*request.duration <= Duration{}) throw InputError{"the duration must be longer than 0"};
  const Duration longest = std::max(*request.duration, scenario.warm_up_before(*request.duration));
  if (longest > request.limits.duration) {
    throw InputError{fmt::format("a duration or warm-up of {} is more than the limit of {}",
                                 format_duration(longest), format_duration(request.limits.duration))};
  }
}

}  // namespace

RunRequest with_workload_defaults(RunRequest request) {
  const Workload& workload = request.workload;
  if (workload.classes > request.limits.classes) {
    throw InputError{fmt::format("{} has {} classes, more than the limit of {}", in_quotes(workload.name),
                                 workload.classes, request.limits.classes)};
  }
  Scenario scenario = scenario_of(workload);
  settle_threads(request, scenario);
  settle_length(request, scenario);
  request.seed = request.seed.value_or(scenario.seed);
  if (request.runtime.library.empty()) request.runtime = RuntimeRegistry{}.default_runtime();
  return request;
}

RunRequest completed(RunRequest request) {
  request = with_workload_defaults(std::move(request));
  request.options = describe_runtime(request.runtime, request.options).in_force;
  return request;
}

}  // namespace impel
