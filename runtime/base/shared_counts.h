// Counting into the file through which the impel program watches this process. shared/counts_layout.h
// describes it. In a process that nobody watches, each call here is one test of a pointer.
#pragma once

#include <impel/statistics.h>

#include "shared/counts_layout.h"

// For a function that a send runs on a hit. A watcher tells by this section which samples are in dispatch.
#define IMPEL_DISPATCH_CODE __attribute__((section("impel_dispatch")))

namespace impel {

// Changed only while the process has one thread that can be in the runtime: at start-up and after a fork.
struct Sharing {
  shared::Counters* counters = nullptr;  // null unless the process is watched
  shared::Seat* seat = nullptr;
  shared::File* file = nullptr;
  bool is_crowded = false;  // it has the common seat
  bool has_detail = false;

  // The caller holds the lock that guards `counter` in this process.
  void add(shared::Word& counter, uint64_t amount = 1) const {
    if (is_crowded) [[unlikely]] {
      counter.fetch_add(amount, std::memory_order_relaxed);
    } else {
      counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
    }
  }
};
extern Sharing sharing;

// Does nothing unless the environment names a file that is fit for it.
void start_sharing();
// `inherited` gives the tables that the child starts with.
void restart_sharing_in_child(const impel_statistics& inherited);

inline void share(shared::Word shared::ProcessCounters::* counter, uint64_t amount = 1) {
  if (sharing.counters != nullptr) sharing.add(sharing.counters->process.*counter, amount);
}

// These three need no lock.
void share_new_table(size_t bytes);
void share_retired_table(size_t bytes);
void share_freed_table(size_t bytes);

void count_on_threads_line();
inline void share_association_operation() {
  if (sharing.counters != nullptr) [[unlikely]]
    count_on_threads_line();
}

}  // namespace impel
