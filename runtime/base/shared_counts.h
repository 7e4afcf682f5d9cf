// The file through which the impel program watches this process. shared/counts_layout.h describes it.
#pragma once

#include <impel/statistics.h>

#include "shared/counts_layout.h"

// For a function that a send runs on a hit. A watcher tells by this section which samples are in dispatch.
#define IMPEL_DISPATCH_CODE __attribute__((section("impel_dispatch")))

namespace impel {

// Changed only while the process has one thread that can be in the runtime: at start-up and after a fork.
struct Sharing {
  shared::File* file = nullptr;  // null unless the process is watched
  bool has_detail = false;
};
extern Sharing sharing;

// Moves the counters into the file, if the environment names one that is fit for it.
void start_sharing();
// `inherited` gives the tables that the child starts with.
void restart_sharing_in_child(const impel_statistics& inherited);

// Only a watcher sees this count.
void count_on_threads_line();
inline void share_association_operation() {
  if (sharing.file != nullptr) [[unlikely]]
    count_on_threads_line();
}

}  // namespace impel
