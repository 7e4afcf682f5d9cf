// Running the shards of a comparison as one Slurm array. Placing them, and running one again after its node
// is lost, is Slurm's work.
#pragma once

#include <stop_token>

#include "workloads/tracking/shard.h"

namespace impel {

// `arguments` are those of `impel compare`, without --shard and --json. The nodes must see this program and
// the current folder at the same paths. Nothing if it was stopped, and the array is then cancelled.
// Throws InputError if Slurm refuses the array, and std::runtime_error if a shard ends without a result.
[[nodiscard]] std::optional<std::vector<Shard>> run_on_slurm(const std::vector<std::string>& arguments,
                                                             unsigned shards, const std::stop_token& stop);

}  // namespace impel
