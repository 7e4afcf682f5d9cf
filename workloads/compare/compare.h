// The comparison engine. A request is planned (plan.h), a runner observes the plan, and the observations are
// judged (judge.h). decision.h then gates and chooses. docs/method.md explains the method.
#pragma once

#include <functional>
#include <stop_token>

#include "workloads/compare/judge.h"
#include "workloads/compare/worker_runner.h"

namespace impel {

struct CompareProgress {
  std::string stage;  // "counting", "timing" or "scaling"
  std::uint64_t runs_done = 0;
  std::uint64_t runs = 0;
  double seconds_left = 0;           // these two are upper bounds
  std::optional<Comparison> so_far;  // after each workload has had another block
};
BOOST_DESCRIBE_STRUCT(CompareProgress, (), (stage, runs_done, runs, seconds_left))

// Called one call at a time, but not always on one thread. It may be empty.
using ProgressHandler = std::function<void(const CompareProgress&)>;

// Throws what the runner does, and InputError if the plan turns out to have too few blocks.
[[nodiscard]] Observations observe(const ComparisonPlan& plan, Runner& runner,
                                   const ProgressHandler& on_progress = {}, Share share = {});

struct CompareObserver {
  ProgressHandler on_progress;
  WorkerRunner::RunHandler on_run;
};

// Plans, observes and judges. Nothing if it was stopped. Throws InputError, or
// std::runtime_error when a worker crashes or hangs.
[[nodiscard]] std::optional<Comparison> compare(const CompareRequest& request,
                                                const CompareObserver& observer = {},
                                                std::stop_token stop = {});

// Observes one share of the request's plan. Nothing if it was stopped.
[[nodiscard]] std::optional<Observations> observe_share(const CompareRequest& request, ComparisonPlan plan,
                                                        Share share, const ProgressHandler& on_progress,
                                                        std::stop_token stop);

}  // namespace impel
