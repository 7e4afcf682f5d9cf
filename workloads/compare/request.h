// What a comparison is asked for.
#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workloads/compare/program.h"
#include "workloads/model/run_request.h"

namespace impel {

class Fields;

struct CompareOptions {
  // The sides are every combination of the runtimes, a list for each of kRuntimeOptions, and the threads. An
  // empty list is the default value, except that every policy is compared when nothing else would be.
  std::array<std::vector<std::string>, kRuntimeOptions.size()> choices;
  std::vector<std::string> sweep;  // each adds the policies of settings_in_sweep()
  std::vector<unsigned> threads;

  bool counts_only = false;
  bool scaling = false;  // also measure each side at several thread counts
  // Timing goes on until all is settled or the budget is spent. Without a budget, blocks, a duration or
  // passes fix the number of blocks instead: by default 50, or fewer if the runs are slow.
  std::optional<Duration> budget;  // for each workload
  bool needs_verdicts =
      false;  // go past the budget if it ends before any verdict is possible, as a gate must
  std::optional<unsigned> blocks;
  std::optional<Duration> duration;     // of each timed run
  std::optional<std::uint64_t> passes;  // instead: a trace this many times, from cold
  std::optional<std::uint64_t> seed;
  double margin = 0.05;
  double alpha = 0.05;
};
BOOST_DESCRIBE_STRUCT(CompareOptions, (),
                      (sweep, threads, counts_only, scaling, budget, needs_verdicts, blocks, duration, passes,
                       seed, margin, alpha))

void to_json(nlohmann::json& json, const CompareOptions& options);
// Reads the table "options" of a request. Every key may be left out.
[[nodiscard]] CompareOptions read_compare_options(Fields& request);

// One of several shares of a comparison. It takes every Nth counted row and its part of the blocks.
struct Share {
  unsigned number = 1;  // from 1
  unsigned of = 1;

  [[nodiscard]] bool has(std::size_t row) const { return row % of == number - 1; }
  [[nodiscard]] unsigned of_blocks(unsigned blocks) const { return (blocks + of - number) / of; }
};
BOOST_DESCRIBE_STRUCT(Share, (), (number, of))

struct CompareRequest {
  std::vector<Workload> workloads;
  std::vector<Runtime> runtimes;
  CompareOptions options;
  Limits limits;        // for each run; its duration also bounds their sum
  unsigned shards = 0;  // if it is to be cut into some, the plan is fixed in advance
  // A program to compare instead of the workloads. It has no JSON key, so a request to a server cannot name
  // one.
  std::optional<Program> program;
  std::optional<Duration> whole_budget;  // of the comparison that this is a stage of
  bool compares_every_policy = true;     // when nothing else would be
};

}  // namespace impel
