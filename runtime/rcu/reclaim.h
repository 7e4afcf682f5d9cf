// Deferred freeing of what readers may still be looking at.
// Retiring takes no lock and may be done under any. Freeing is done a batch at a time by whichever thread
// next calls reclaim_if_due(); it never waits, for a reader or for another thread that is freeing.
// 1. A thing is unlinked before it is retired.
// 2. A retired thing outlives the next grace period.
// 3. A send may be the one to free it, so `destroy` takes no lock and does not call free().
// 4. A thread that is stopped in a read section, or while it frees, holds up all freeing. So sends retire
//    nothing more once a fixed amount is waiting.
#pragma once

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

// Whether a send may do optional work that retires memory.
bool has_room_to_retire();
// Call this before a miss, with no lock held. If there is no room to retire, it tries now and then to make
// some.
void make_room_to_retire();

// In a forked child: forgets what the threads that did not come along were doing.
void restart_reclamation_in_child();

}  // namespace impel
