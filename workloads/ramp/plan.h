// What a ramp is asked for, and the sides and steps that answer it.
#pragma once

#include "workloads/compare/request.h"
#include "workloads/ramp/search.h"

namespace impel {

struct RampOptions {
  // The sides are every combination of the runtimes and these lists, as in a comparison.
  std::array<std::vector<std::string>, kRuntimeOptions.size()> choices;
  std::string role;
  std::vector<double> rates;  // the steps; if there are none, the ramp chooses them
  std::optional<unsigned> threads;
  std::optional<Duration> budget;
  std::optional<std::uint64_t> seed;
  std::optional<double> fail_below;
};
BOOST_DESCRIBE_STRUCT(RampOptions, (), (role, rates, threads, budget, seed, fail_below))

void to_json(nlohmann::json& json, const RampOptions& options);
// Reads the table "options" of a request.
[[nodiscard]] RampOptions read_ramp_options(Fields& request);
// Throws InputError if one of the KEY=VALUE `settings` is for something that the ramp chooses.
void check_ramp_settings(const RampOptions& options, const std::vector<std::string>& settings);

struct RampRequest {
  Workload workload;
  std::vector<Runtime> runtimes;
  RampOptions options;
  Limits limits;
};

struct RampPlan {
  Ramp ramp;                  // its rows, without steps
  std::vector<double> rates;  // ascending; empty if `search` chooses them
  LoadSearch search;
  std::optional<double> gated_load;  // no side fails the gate without having been offered it
  Duration budget{};
  Duration step_duration{};  // for which each side is measured
  unsigned role_threads = 0;
};

// Throws InputError, without running a workload.
[[nodiscard]] RampPlan plan_ramp(const RampRequest& request);

}  // namespace impel
