// Runs a comparison. docs/comparing.md explains the method.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "workloads/compare/comparison.h"
#include "workloads/run/run_request.h"

namespace impel {

struct CompareOptions {
  // The sides are every combination of these lists and the runtimes. An empty list is the default value,
  // except that every policy is compared when nothing else would be.
  std::vector<std::string> policies;
  std::vector<std::string> invalidations;
  std::vector<std::string> associations;
  std::vector<std::string> rcus;
  std::vector<unsigned> threads;

  bool counts_only = false;
  bool scaling = false;                 // also measure each side at several thread counts
  std::optional<unsigned> blocks;       // by default 50, or fewer if the runs are slow
  std::optional<Duration> duration;     // of each timed run
  std::optional<std::uint64_t> passes;  // instead: a trace this many times, from cold
  std::optional<std::uint64_t> seed;
  double margin = 0.05;
  double alpha = 0.05;
};

// Every key may be left out. Reading throws InputError for an unknown key or a value of the wrong type.
void to_json(nlohmann::json& json, const CompareOptions& options);
void from_json(const nlohmann::json& json, CompareOptions& options);

struct CompareRequest {
  std::vector<Workload> workloads;
  std::vector<Runtime> runtimes;
  CompareOptions options;
  Limits limits;  // for each run; its duration also bounds their sum
};

struct CompareProgress {
  std::string stage;  // "counting", "timing" or "scaling"
  std::uint64_t runs_done = 0;
  std::uint64_t runs = 0;
  double seconds_left = 0;
};

void to_json(nlohmann::json& json, const CompareProgress& progress);
void from_json(const nlohmann::json& json, CompareProgress& progress);

// Either may be empty. They are called after each run, one call at a time, but not always on one thread.
struct CompareObserver {
  std::function<void(const CompareProgress&)> on_progress;
  std::function<void(const RunRequest&, const Result&)> on_run;
};

// Throws InputError for what compare() would refuse at its start, without running a workload.
void check_comparison(const CompareRequest& request);

// Nothing if it was stopped. Throws InputError, or std::runtime_error when a worker crashes or hangs.
[[nodiscard]] std::optional<Comparison> compare(const CompareRequest& request,
                                                const CompareObserver& observer = {},
                                                std::stop_token stop = {});

}  // namespace impel
