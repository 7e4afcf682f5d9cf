#pragma once

#include <impel/statistics.h>

namespace impel {

// What this process has counted.
impel_statistics own_statistics();

// Call this when the counters have moved, perhaps to a seat in which an earlier process has counted. The
// process's own statistics then go on from these.
void continue_statistics_from(const impel_statistics& so_far);

}  // namespace impel
