// The keys that a sample and a result have in common.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "workloads/run/sample.h"

namespace impel {

// Adds the counts, `cache` and `timings` to an object. Without cache statistics, each key of `cache` is null.
void write_figures(nlohmann::json& json, const Counts& counts, const std::optional<CacheCounts>& cache,
                   const Timings& timings);
void read_figures(const nlohmann::json& json, Counts& counts, std::optional<CacheCounts>& cache,
                  Timings& timings);

}  // namespace impel
