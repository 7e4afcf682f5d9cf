// Cutting a comparison into shares for several machines, and joining what they saw. docs/tracking.md
// describes the file.
#pragma once

#include <span>
#include <string>

#include "workloads/compare/compare.h"
#include "workloads/input/json.h"

namespace impel {

inline constexpr int kShardFormat = 1;

struct Shard {
  Share share;
  ComparisonPlan plan;
  std::map<std::string, std::string> digests;  // of the libraries, policies and program, by their names
  Json gates;                                  // the caller's; the shards of one comparison must agree on it
  Observations observations;
  std::map<std::string, std::string> inputs;  // digests of the files that a program is given and leaves alone
  std::string source;                         // its file, for messages
};
BOOST_DESCRIBE_STRUCT(Shard, (), (share, plan, digests, gates, observations, inputs))

// "2/4". Throws InputError.
[[nodiscard]] Share parse_share(std::string_view text);

// Plans all of it, and observes one share. `request.shards` must be `share.of`. Nothing if it was stopped.
[[nodiscard]] std::optional<Shard> run_shard(const CompareRequest& request, Share share,
                                             const ProgressHandler& on_progress, std::stop_token stop);

[[nodiscard]] std::string format_shard(Shard shard);
// Throws InputError for a file that is not a shard, or that has changed since it was written.
[[nodiscard]] Shard parse_shard(std::string_view text, const std::string& source);

// Throws InputError unless they are all the shards of one comparison, once each, and did the same work.
[[nodiscard]] Comparison merge(std::vector<Shard> shards);

}  // namespace impel
