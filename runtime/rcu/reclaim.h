// Deferred freeing of what readers may still be looking at.
// Retiring takes no lock and may be done under any. Freeing is done a batch at a time by whichever thread
// next calls reclaim_if_due(); it never waits, for a reader or for another thread that is freeing.
// 1. A thing is unlinked before it is retired.
// 2. A retired thing outlives the next grace period.
#pragma once

#include <impel/statistics.h>

#include <cstddef>
#include <cstdint>

namespace impel {

struct Garbage {
  void* address;
  size_t bytes;
  const void* owner;
  void (*destroy)(void* address, size_t bytes, const void* owner);
  // Only cache probes read it, so under rseq a stopped epoch reader does not hold it up.
  bool is_cache_table = false;
};

void retire(const Garbage& garbage);

// Call these with no lock held. They may call membarrier, and the observer of grace periods.
void reclaim_if_due();
void reclaim();

// In a forked child: forgets what the threads that did not come along were doing.
void restart_reclamation_in_child();

uint64_t grace_periods();
void set_grace_period_observer(impel_grace_period_observer observer, void* context);

}  // namespace impel
