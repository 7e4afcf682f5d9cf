// The comparison engine: a request becomes a plan, a runner turns the plan into observations, and those are
// judged. docs/comparing.md explains the method.
#pragma once

#include <functional>
#include <stop_token>

#include "workloads/compare/judge.h"
#include "workloads/compare/shard.h"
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

// All three steps, for scenarios and traces. Nothing if it was stopped. Throws InputError, or
// std::runtime_error when a worker crashes or hangs.
[[nodiscard]] std::optional<Comparison> compare(const CompareRequest& request,
                                                const CompareObserver& observer = {},
                                                std::stop_token stop = {});

// The same for a user's program, which takes the place of the request's workloads. It is no part of a
// request, so that nothing which arrives at a server can name one.
[[nodiscard]] std::optional<Comparison> compare_program(const Program& program, const CompareRequest& request,
                                                        const ProgressHandler& on_progress = {},
                                                        std::stop_token stop = {});

// Plans all of it, and observes one share. `request.shards` must be `share.of`.
[[nodiscard]] std::optional<Shard> run_shard(const CompareRequest& request,
                                             const std::optional<Program>& program, Share share,
                                             const ProgressHandler& on_progress, std::stop_token stop);

}  // namespace impel
