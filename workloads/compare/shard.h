// Cutting a comparison into shares for several machines, and joining what they saw. docs/tracking.md
// describes the file.
#pragma once

#include <span>
#include <string>

#include "workloads/compare/observations.h"
#include "workloads/compare/plan.h"
#include "workloads/input/json.h"

namespace impel {

inline constexpr int kShardFormat = 1;

struct Shard {
  Share share;
  ComparisonPlan plan;
  std::map<std::string, std::string> digests;  // of the libraries, policies and program, by their names
  Json gates;                                  // the caller's; the shards of one comparison must agree on it
  Observations observations;
  std::string source;  // its file, for messages
};
BOOST_DESCRIBE_STRUCT(Shard, (), (share, plan, digests, gates, observations))

// "2/4". Throws InputError.
[[nodiscard]] Share parse_share(std::string_view text);

[[nodiscard]] std::map<std::string, std::string> digests_of_inputs(const CompareRequest& request,
                                                                   const std::optional<Program>& program);

[[nodiscard]] std::string format_shard(const Shard& shard);
// Throws InputError for a file that is not a shard, or that has changed since it was written.
[[nodiscard]] Shard parse_shard(std::string_view text, const std::string& source);

// Throws InputError unless they are all the shards of one comparison, once each.
[[nodiscard]] Comparison merge(std::vector<Shard> shards);

}  // namespace impel
